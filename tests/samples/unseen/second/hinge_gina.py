import numpy as np


def batches(X, y, size, rng):
    order = rng.permutation(len(X))
    X = X[order]
    for start in range(0, len(X), size):
        yield X[start:start + size], y[start:start + size]


def fit_hinge(X, y, C):
    rng = np.random.default_rng(2024)
    n, d = X.shape
    w, b = np.zeros(d), 0.0
    for epoch in range(4000):
        rate = 3.0 / (epoch + 40)
        for rows, labels in batches(X, y, 32, rng):
            coeff = C * labels * (labels * (rows @ w + b) < 1)
            w += rate * (coeff @ rows - len(rows) / n * w)
            b += rate * coeff.sum()
    return w, b
