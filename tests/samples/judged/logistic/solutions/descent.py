import numpy as np


def fit_logistic(X, y, lam):
    w = np.zeros(X.shape[1])
    b = 0.0
    for step in range(400):
        errors = 1 / (1 + np.exp(-(X @ w + b))) - y
        w -= 0.5 * (X.T @ errors / len(y) + lam * w)
        b -= 0.5 * errors.mean()
    return w, b
