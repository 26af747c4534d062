import numpy as np


def gradients(X, y, W1, b1, w2, b2):
    H = np.tanh(X @ W1 + b1)
    dz = (1 / (1 + np.exp(-(H @ w2 + b2))) - y) / len(y)
    dw2 = H.T @ dz
    db2 = dz.sum()
    dA = np.outer(dz, w2) * (1 - H**2)
    dW1 = X.T @ dA
    db1 = dA.sum(axis=0)
    return dW1, db1, dw2, db2
