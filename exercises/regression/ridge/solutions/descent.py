import numpy as np


def fit_ridge(X, y, lam):
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(1500):
        errors = X @ w + b - y
        w -= 0.02 * (2 * X.T @ errors / len(y) + 2 * lam * w)
        b -= 0.02 * 2 * errors.mean()
    return w, b
