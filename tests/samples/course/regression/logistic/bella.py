import numpy as np
from scipy.optimize import fmin_bfgs


def fit_logistic(X, y, lam):
    signs = 2 * y - 1

    def loss(v):
        return np.logaddexp(0, -signs * (X @ v[:-1] + v[-1])).mean() + 0.5 * lam * np.sum(v[:-1] ** 2)

    v = fmin_bfgs(loss, np.zeros(X.shape[1] + 1), disp=False)
    return list(v[:-1]), v[-1]
