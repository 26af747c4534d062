import numpy as np


def fit_soft_margin(X, y, C):
    n = X.shape[0]
    G = X @ X.T
    alfa = np.zeros(n)
    residuo = y.copy()
    for _ in range(100000):
        sobe = np.where(y > 0, alfa < C - 1e-12, alfa > 1e-12)
        desce = np.where(y > 0, alfa > 1e-12, alfa < C - 1e-12)
        i = np.argmax(np.where(sobe, residuo, -np.inf))
        j = np.argmin(np.where(desce, residuo, np.inf))
        if residuo[i] - residuo[j] < 1e-4:
            break
        curvatura = max(G[i, i] + G[j, j] - 2 * G[i, j], 1e-12)
        folga_i = C - alfa[i] if y[i] > 0 else alfa[i]
        folga_j = alfa[j] if y[j] > 0 else C - alfa[j]
        passo = min((residuo[i] - residuo[j]) / curvatura, folga_i, folga_j)
        alfa[i] += y[i] * passo
        alfa[j] -= y[j] * passo
        residuo -= passo * (G[i] - G[j])
    return alfa, X.T @ (alfa * y), (residuo[i] + residuo[j]) / 2
