import numpy as np


def sigmoide(z):
    return 1 / (1 + np.exp(-z))


def fit_logistic(X, y, lam):
    m = len(y)
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(6000):
        h = sigmoide(X @ w + b)
        w -= 0.3 * (1 / m * X.T @ (h - y) + lam / m * w)
        b -= 0.3 * np.sum(h - y) / m
    return w, b
