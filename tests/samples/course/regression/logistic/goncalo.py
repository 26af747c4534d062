import math
import random


def fit_logistic(X, y, lam):
    sorteio = random.Random(1)
    dados = list(zip(X.tolist(), y.tolist()))
    w, b, taxa = [0.0] * X.shape[1], 0.0, 0.5
    for epoca in range(100):
        sorteio.shuffle(dados)
        for x, alvo in dados:
            z = b + sum(wj * xj for wj, xj in zip(w, x))
            erro = 1 / (1 + math.exp(-max(z, -50))) - alvo
            w = [wj - taxa * (erro * xj + lam * wj) for wj, xj in zip(w, x)]
            b -= taxa * erro
    return w, b
