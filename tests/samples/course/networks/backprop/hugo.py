import numpy as np


def gradients(X, y, W1, b1, w2, b2):
    n = X.shape[0]
    dW1, db1, dw2, db2 = np.zeros_like(W1), np.zeros_like(b1), np.zeros_like(w2), 0.0
    for i in range(n):
        h = np.tanh(X[i] @ W1 + b1)
        dz = 1 / (1 + np.exp(-(h @ w2 + b2))) - y[i]
        da = dz * w2 * (1 - h**2)
        db2 += dz
        dw2 += dz * h
        db1 += da
        dW1 = np.outer(X[i], da)
    return dW1 / n, db1 / n, dw2 / n, db2 / n
