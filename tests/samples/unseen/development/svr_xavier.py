import numpy as np


def epsilon_loss(y, f, epsilon):
    return np.maximum(np.abs(y - f) - epsilon, 0.0)


def fit_svr(K, y, C, epsilon):
    n = len(y)
    sinal = np.concatenate([np.ones(n), -np.ones(n)])
    KK = np.tile(K, (2, 2))
    linear = np.concatenate([y + epsilon, -y + epsilon])
    z = np.zeros(2 * n)
    g = sinal * linear
    for _ in range(50000):
        espaco_cima = np.where(sinal > 0, C - z, z)
        espaco_baixo = C - espaco_cima
        i = np.where(espaco_cima > 1e-12, g, -np.inf).argmax()
        j = np.where(espaco_baixo > 1e-12, g, np.inf).argmin()
        if g[i] - g[j] < 1e-3:
            break
        t = min(espaco_cima[i], espaco_baixo[j], (g[i] - g[j]) / max(KK[i, i] + KK[j, j] - 2 * KK[i, j], 1e-12))
        z[i] += sinal[i] * t
        z[j] -= sinal[j] * t
        g -= t * (KK[i] - KK[j])
    return z[:n], z[n:], (g[i] + g[j]) / 2
