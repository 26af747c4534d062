import numpy as np


def batches(n, size, rng):
    idx = rng.permutation(n)
    return np.array_split(idx, max(1, n // size))


def gradients(w, b, Xb, yb, weight):
    viol = yb * (Xb @ w + b) < 1
    dw = w - weight * (yb[viol] @ Xb[viol])
    db = weight * yb[viol].sum()
    return dw, db


def fit_hinge(X, y, C):
    rng = np.random.default_rng(5)
    n, d = X.shape
    w, b, t = np.zeros(d), 0.0, 0
    for epoch in range(4000):
        for rows in batches(n, 25, rng):
            t += 1
            lr = 2.0 / (t + 50)
            dw, db = gradients(w, b, X[rows], y[rows], C * n / len(rows))
            w -= lr * dw
            b -= lr * db
    return w, b
