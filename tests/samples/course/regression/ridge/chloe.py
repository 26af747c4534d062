import numpy as np
from scipy.optimize import least_squares


def fit_ridge(X, y, lam):
    def residuals(t):
        return np.concatenate([(X @ t[:-1] + t[-1] - y) / np.sqrt(len(y)), np.sqrt(lam) * t[:-1]])

    t = least_squares(residuals, np.ones(X.shape[1] + 1)).x
    return t[:-1], float(t[-1])
