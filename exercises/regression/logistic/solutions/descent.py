import numpy as np


def fit_logistic(X, y, lam):
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(2000):
        errors = 1 / (1 + np.exp(-(X @ w + b))) - y
        w -= 0.1 * (X.T @ errors / len(y) + lam * w)
        b -= 0.1 * errors.mean()
    return w, b
