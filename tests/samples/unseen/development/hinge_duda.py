import numpy as np


def fit_hinge(X, y, C):
    n, d = X.shape
    w = np.zeros(d)
    b = 0.0
    rng = np.random.RandomState(42)
    t = 0
    for epoca in range(4000):
        for lote in np.array_split(rng.permutation(n), 3):
            t += 1
            lr = 2.0 / (t + 50)
            Xl, yl = X[lote], y[lote]
            viola = yl * (Xl @ w + b) < 1
            escala = C * n / len(lote)
            dw = w - escala * (yl[viola] @ Xl[viola])
            db = escala * yl[viola].sum()
            w -= lr * dw
            b -= lr * db
    return w, b
