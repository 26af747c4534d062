import numpy as np

EPOCHS = 100
BATCH = 32
LR = 1e-3


def fit_ridge(X, y, lam):
    rng = np.random.default_rng(42)
    w, b = np.zeros(X.shape[1]), 0.0
    for epoch in range(EPOCHS):
        order = rng.permutation(len(y))
        for start in range(0, len(y), BATCH):
            rows = order[start : start + BATCH]
            e = X[rows] @ w + b - y[rows]
            w = w - LR * (2 * X[rows].T @ e / len(rows) + 2 * lam * w)
            b = b - LR * 2 * e.mean()
    return w, b
