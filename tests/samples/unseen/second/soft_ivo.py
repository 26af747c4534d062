import numpy as np


def project(v, y, C):
    v = np.clip(v, 0, C)
    return v - y * (v @ y) / len(y)


def fit_soft_margin(X, y, C):
    Z = X * y[:, None]
    lipschitz = np.linalg.svd(Z, compute_uv=False)[0] ** 2
    alpha = np.zeros(len(y))
    lookahead, t = alpha, 1.0
    for _ in range(2000):
        ascent = 1 - Z @ (Z.T @ lookahead)
        following = project(lookahead + ascent / lipschitz, y, C)
        t_next = (1 + np.sqrt(1 + 4 * t * t)) / 2
        lookahead = following + (t - 1) / t_next * (following - alpha)
        alpha, t = following, t_next
    w = Z.T @ alpha
    b = np.partition(y - X @ w, (y > 0).sum())[(y > 0).sum()]
    return alpha, w, b
