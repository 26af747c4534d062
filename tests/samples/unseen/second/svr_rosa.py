import numpy as np


def epsilon_loss(y, f, epsilon):
    excesso = np.abs(np.subtract(y, f)) - epsilon
    return np.where(excesso > 0, excesso, 0.0)


def fit_svr(K, y, C, epsilon):
    beta = np.zeros(len(y))
    for _ in range(200000):
        r = y - K @ beta
        direita = np.where(beta < C, r - np.where(beta >= 0, epsilon, -epsilon), -np.inf)
        esquerda = np.where(beta > -C, r - np.where(beta > 0, epsilon, -epsilon), np.inf)
        i, j = direita.argmax(), esquerda.argmin()
        if direita[i] - esquerda[j] < 1e-3:
            break
        t = (direita[i] - esquerda[j]) / max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)
        t = min(t, -beta[i] if beta[i] < 0 else C - beta[i], beta[j] if beta[j] > 0 else C + beta[j])
        beta[i] += t
        beta[j] -= t
    return np.maximum(beta, 0), np.maximum(-beta, 0), (direita[i] + esquerda[j]) / 2
