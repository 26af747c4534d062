import numpy as np


def fit_ridge(X, y, lam):
    w = np.zeros(X.shape[1])
    b = 0
    alpha = 0.1
    for i in range(5000):
        error = np.dot(X, w) + b - y
        dw = 2 * np.dot(error, X) / len(y) + 2 * lam * w
        db = 2 * np.mean(error)
        w = w - alpha * dw
        b = b - alpha * db
    return w, b
