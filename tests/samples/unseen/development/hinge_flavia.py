import numpy as np


def fit_hinge(X, y, C):
    w = np.zeros(X.shape[1])
    b = 0.0
    norma = np.inf
    k = 0
    while norma > 1e-6:
        k += 1
        dentro = np.flatnonzero(y * (X @ w + b) < 1)
        gw = w - C * X[dentro].T @ y[dentro]
        gb = -C * y[dentro].sum()
        w -= 3 / (k + 30) * gw
        b -= 3 / (k + 30) * gb
        norma = np.sqrt(gw @ gw + gb**2)
    return w, b
