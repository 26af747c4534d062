import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


def smoothed(params, X, y, C, tau):
    w, b = params[:-1], params[-1]
    u = (1 - y * (X @ w + b)) / tau
    value = 0.5 * w @ w + C * tau * np.logaddexp(0, u).sum()
    pull = C * y * expit(u)
    return value, np.append(w - pull @ X, -pull.sum())


def fit_hinge(X, y, C):
    params = np.zeros(X.shape[1] + 1)
    for tau in (1, 0.1, 0.01, 1e-3, 1e-4):
        params = minimize(smoothed, params, args=(X, y, C, tau), jac=True, method="L-BFGS-B",
                          options={"ftol": 1e-12}).x
    return params[:-1], params[-1]
