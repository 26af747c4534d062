import numpy as np


def fit_soft_margin(X, y, C):
    n = len(y)
    K = X.dot(X.T)
    # trabalho com u = alpha * y
    u = np.zeros(n)
    inf = np.minimum(0, C * y)
    sup = np.maximum(0, C * y)
    g = y.copy()
    for _ in range(50000):
        i = np.argmax(np.where(u < sup - 1e-12, g, -np.inf))
        j = np.argmin(np.where(u > inf + 1e-12, g, np.inf))
        if g[i] - g[j] < 1e-4:
            break
        curv = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)
        t = min(sup[i] - u[i], u[j] - inf[j], (g[i] - g[j]) / curv)
        u[i] += t
        u[j] -= t
        g -= t * (K[i] - K[j])
    alpha = u * y
    w = u @ X
    livres = [k for k in range(n) if 1e-6 < alpha[k] < C - 1e-6]
    s = livres[0]
    b = y[s] - X[s] @ w
    return alpha, w, b
