import numpy as np


def fit_hinge(X, y, C, lr=0.1, epochs=5000):
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(epochs):
        inside = y * (X @ w + b) < 1
        w -= lr * (w - C * y[inside] @ X[inside] / len(y))
        b += lr * C * y[inside].sum() / len(y)
    return w, b
