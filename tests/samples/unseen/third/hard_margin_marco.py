import numpy as np


def smo(K, y, C=1.0, tol=1e-4, max_iter=100000):
    a = np.zeros(len(y))
    for _ in range(max_iter):
        v = y - K @ (a * y)
        up = np.where(y > 0, C - a, a)
        down = np.where(y > 0, a, C - a)
        i = np.where(up > 1e-12, v, -np.inf).argmax()
        j = np.where(down > 1e-12, v, np.inf).argmin()
        if v[i] - v[j] <= tol:
            break
        lam = min(up[i], down[j], (v[i] - v[j]) / (K[i, i] + K[j, j] - 2 * K[i, j] + 1e-12))
        a[i] += lam * y[i]
        a[j] -= lam * y[j]
    return a, (v[i] + v[j]) / 2


def fit_hard_margin(X, y):
    alpha, b = smo(X @ X.T, y)
    w = (alpha * y) @ X
    return alpha, w, b
