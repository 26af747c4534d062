import numpy as np


def gradiente(w, b, X, y, C):
    ativos = y * (X @ w + b) < 1
    gw = w - C * np.mean((ativos * y)[:, None] * X, axis=0)
    gb = -C * np.mean(ativos * y)
    return gw, gb


def fit_hinge(X, y, C):
    w, b = np.zeros(X.shape[1]), 0.0
    for t in range(12000):
        gw, gb = gradiente(w, b, X, y, C)
        passo = 3 / (t + 30)
        w = w - passo * gw
        b = b - passo * gb
    return w, b
