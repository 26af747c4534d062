import numpy as np


def fit_hard_margin(X, y):
    n = len(y)
    K = X @ X.T
    lam = np.zeros(n)
    for iteracao in range(5000):
        E = K @ (lam * y) - y
        i = np.argmin(np.where((y > 0) | (lam > 1e-12), E, np.inf))
        j = np.argmax(np.where((y < 0) | (lam > 1e-12), E, -np.inf))
        if E[j] - E[i] < 1e-3:
            break
        if y[i] != y[j]:
            L, H = max(0, lam[j] - lam[i]), np.inf
        else:
            L, H = 0, lam[i] + lam[j]
        antigo = lam[j]
        lam[j] = min(H, max(L, antigo + y[j] * (E[i] - E[j]) / (K[i, i] + K[j, j] - 2 * K[i, j])))
        lam[i] = lam[i] + (antigo - lam[j])
    w = (lam * y) @ X
    return lam, w, -(E[i] + E[j]) / 2
