import numpy as np


def propagar(X, W1, b1, w2, b2):
    H = np.tanh(X @ W1 + b1)
    z = H @ w2
    return H, 1 / (1 + np.exp(-z))


def gradients(X, y, W1, b1, w2, b2):
    H, p = propagar(X, W1, b1, w2, b2)
    dz = (p - y) / len(y)
    dA = (1 - H**2) * np.outer(dz, w2)
    return X.T @ dA, dA.sum(axis=0), H.T @ dz, float(dz.sum())
