import numpy as np


def projetar(v, y, C):
    """Projeção na caixa com a restrição de igualdade."""
    quebras = np.sort(np.concatenate([v * y, (v - C) * y]))
    somas = np.clip(v - quebras[:, None] * y, 0, C) @ y
    mu = np.interp(0.0, -somas, quebras)
    return np.clip(v - mu * y, 0, C)


def melhor_b(s, y):
    cand = y - s
    perdas = np.maximum(0, 1 - y * (s + cand[:, None])).sum(axis=1)
    k = perdas.argmin()
    return cand[k], perdas[k]


def fit_soft_margin(X, y, C):
    Z = y[:, None] * X
    taxa = 1 / np.linalg.norm(Z, 2) ** 2
    alpha = np.zeros(len(y))
    z = alpha.copy()
    for k in range(1, 6001):
        novo = projetar(z + taxa * (1 - Z @ (Z.T @ z)), y, C)
        z = novo + (k - 1) / (k + 2) * (novo - alpha)
        alpha = novo
        if k % 25 == 0:
            w = Z.T @ alpha
            b, perda = melhor_b(X @ w, y)
            primal, dual = w @ w / 2 + C * perda, alpha.sum() - w @ w / 2
            if primal - dual < 0.005 * primal:
                break
    return alpha, w, b
