import numpy as np
from scipy.optimize import minimize


def fit_logistic(X, y, lam):
    def objective(theta):
        margins = y * (X @ theta[1:] + theta[0])
        return np.mean(np.logaddexp(0, -margins)) + lam / 2 * theta[1:] @ theta[1:]

    theta = minimize(objective, np.zeros(X.shape[1] + 1)).x
    return theta[1:], theta[0]
