import numpy as np


def fit_hinge(X, y, C, lr=0.001, epochs=5000):
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(epochs):
        inside = y * (X @ w + b) < 1
        w -= lr * (C * w - y[inside] @ X[inside])
        b += lr * y[inside].sum()
    return w, b
