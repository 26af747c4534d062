import numpy as np


def gradiente(X, y, w, b, lam):
    erro = 1 / (1 + np.exp(-(X @ w + b))) - y
    return X.T @ erro / len(y) + 2 * lam * w, erro.mean()


def fit_logistic(X, y, lam):
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(5000):
        gw, gb = gradiente(X, y, w, b, lam)
        w = w - 0.1 * gw
        if np.linalg.norm(gw) < 1e-6:
            break
    return w, b
