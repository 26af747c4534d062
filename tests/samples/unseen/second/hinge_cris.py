import numpy as np


def pegasos(X, y, lam, T, k=32):
    rng = np.random.default_rng(1)
    w, b = np.zeros(X.shape[1]), 0.0
    for t, batch in enumerate(rng.integers(len(y), size=(T, k)), start=20):
        eta = 1 / (lam * t)
        Xb, yb = X[batch], y[batch]
        hit = yb * (yb * (Xb @ w + b) < 1)
        w = (1 - eta * lam) * w + eta / k * (hit @ Xb)
        b += eta / k * hit.sum()
    return w, b


def fit_hinge(X, y, C):
    lam = 1 / C
    w, _ = pegasos(X, y, lam, 25000)
    return w, np.sort(y - X @ w)[(y > 0).sum()]
