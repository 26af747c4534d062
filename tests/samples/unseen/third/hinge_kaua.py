import numpy as np


def fit_hinge(X, y, C):
    w = np.zeros(X.shape[1])
    b = 0.0
    melhor_valor, melhor_w, melhor_b = float("inf"), w, b
    for t in range(20000):
        folgas = 1 - y * (X @ w + b)
        ativos = folgas > 0
        valor = 0.5 * (w @ w) + C * (folgas @ ativos)
        if valor < melhor_valor:
            melhor_valor, melhor_w, melhor_b = valor, w, b
        forca = C * y * ativos
        taxa = 3.0 / (t + 20)
        w = (1 - taxa) * w + taxa * (forca @ X)
        b = b + taxa * forca.sum()
    return melhor_w, melhor_b
