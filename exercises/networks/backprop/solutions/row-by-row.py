import numpy as np


def gradients(X, y, W1, b1, w2, b2):
    by_row = []
    for x, label in zip(X, y, strict=True):
        a = x @ W1 + b1
        error = 1 / (1 + np.exp(-np.tanh(a) @ w2 - b2)) - label
        back = error * w2 / np.cosh(a) ** 2
        by_row.append((np.outer(x, back), back, error * np.tanh(a), error))
    return [np.mean(parts, axis=0) for parts in zip(*by_row, strict=True)]
