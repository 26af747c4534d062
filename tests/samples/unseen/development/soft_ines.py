import numpy as np


def limites(ai, aj, yi, yj, C):
    if yi == yj:
        return max(0.0, aj - ai), min(C, C + aj - ai)
    return max(0.0, ai + aj - C), min(C, ai + aj)


def fit_soft_margin(X, y, C):
    n = len(y)
    K = X @ X.T
    alpha = np.zeros(n)
    for volta in range(400):
        for i in range(n):
            j = np.random.randint(n)
            eta = K[i, i] + K[j, j] - 2 * K[i, j]
            if eta <= 1e-12:
                continue
            dif_erros = (K[i] - K[j]) @ (alpha * y) - y[i] + y[j]
            L, H = limites(alpha[i], alpha[j], y[i], y[j], C)
            novo = max(L, min(H, alpha[j] + y[j] * dif_erros / eta))
            alpha[i] += y[i] * y[j] * (alpha[j] - novo)
            alpha[j] = novo
    w = X.T @ (alpha * y)
    b = -0.5 * (X[y > 0].mean(axis=0) + X[y < 0].mean(axis=0)) @ w
    return alpha, w, b
