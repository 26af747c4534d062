import numpy as np


def epsilon_loss(y, f, epsilon):
    return np.maximum(0, np.abs(y - f) - epsilon)


def fit_svr(K, y, C, epsilon):
    n = len(y)
    linha = np.arange(2 * n) % n
    lado = np.where(np.arange(2 * n) < n, 1.0, -1.0)
    lam = np.zeros(2 * n)
    previsao = np.zeros(n)
    for it in range(8000):
        v = (y - previsao)[linha] - lado * epsilon
        sobe = np.where(lado > 0, C - lam, lam)
        p = np.argmax(v - 1e12 * (sobe < 1e-12))
        q = np.argmin(v + 1e12 * (C - sobe < 1e-12))
        if v[p] - v[q] < 2e-3:
            break
        i, j = linha[p], linha[q]
        t = min(sobe[p], C - sobe[q], (v[p] - v[q]) / (K[i, i] + K[j, j] - 2 * K[i, j] + 1e-12))
        dp, dq = lado[p] * t, -lado[q] * t
        lam[p] += dp
        lam[q] += dq
        previsao += dp * K[i] + dq * K[j]
    return lam[:n], lam[n:], (v[p] + v[q]) / 2
