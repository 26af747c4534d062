import numpy as np


def fit_logistic(X, y, lam):
    weights, bias = np.zeros(X.shape[1]), 0.0
    for step in range(8000):
        out = 1 / (1 + np.exp(-X @ weights - bias))
        delta = (out - y) * out * (1 - out)
        weights -= 0.5 * (X.T @ delta / len(y) + lam * weights)
        bias -= 0.5 * delta.mean()
    return weights, bias
