import numpy as np


def fit_hinge(X, y, C):
    def primal(w, b):
        return 0.5 * w @ w + C * np.clip(1 - y * (X @ w + b), 0, None).sum()

    w, b = np.zeros(X.shape[1]), 0.0
    for outer in range(5000):
        active = y * (X @ w + b) < 1
        dw = w - C * (y[active, None] * X[active]).sum(axis=0)
        db = -C * y[active].sum()
        current = primal(w, b)
        t = 1.0
        while primal(w - t * dw, b - t * db) >= current:
            t *= 0.5
        w, b = w - t * dw, b - t * db
    return w, b
