import numpy as np


def melhor_b(pontuacao, y):
    candidatos = y - pontuacao
    perdas = [np.maximum(0, 1 - y * (pontuacao + c)).sum() for c in candidatos]
    return candidatos[int(np.argmin(perdas))]


def fit_soft_margin(X, y, C):
    # subida de gradiente no dual
    H = np.outer(y, y) * (X @ X.T)
    taxa = 1 / np.linalg.eigvalsh(H)[-1]
    alpha = np.zeros(len(y))
    for epoca in range(15000):
        gradiente = 1 - H @ alpha
        alpha = alpha + taxa * gradiente
        alpha = np.clip(alpha, 0, C)
    w = (alpha * y) @ X
    return alpha, w, melhor_b(X @ w, y)
