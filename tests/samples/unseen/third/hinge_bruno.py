import numpy as np


def subgradiente(w, b, X, y, C):
    ativos = (y * (X @ w + b) < 1) * y
    gw = w - C * np.mean(ativos[:, None] * X, axis=0)
    gb = -C * np.mean(ativos)
    return gw, gb


def fit_hinge(X, y, C):
    w, b = np.zeros(X.shape[1]), 0.0
    for t in range(15000):
        gw, gb = subgradiente(w, b, X, y, C)
        taxa = 3 / (t + 30)
        w = w - taxa * gw
        b = b - taxa * gb
    return w, b
