import numpy as np


def smo(K, y, C=1.0, tol=1e-4):
    beta = np.zeros(len(y))
    lo, hi = np.where(y > 0, 0, -C), np.where(y > 0, C, 0)
    g = y.copy()
    while True:
        i = np.argmax(np.where(beta < hi, g, -1e30))
        j = np.argmin(np.where(beta > lo, g, 1e30))
        if g[i] - g[j] < tol:
            return beta * y, (g[i] + g[j]) / 2
        t = min(hi[i] - beta[i], beta[j] - lo[j], (g[i] - g[j]) / (K[i, i] + K[j, j] - 2 * K[i, j]))
        beta[i] += t
        beta[j] -= t
        g -= t * (K[i] - K[j])


def fit_hard_margin(X, y):
    alpha, b = smo(X @ X.T, y)
    return alpha, (alpha * y) @ X, b
