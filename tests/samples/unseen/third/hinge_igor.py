import random


def produto(u, v):
    return sum(a * b for a, b in zip(u, v))


def fit_hinge(X, y, C):
    dados = list(zip(X.tolist(), y.tolist()))
    pesos = [0.0] * X.shape[1]
    vies = 0.0
    random.seed(0)
    for epoca in range(800):
        taxa = 2.0 / (epoca + 20)
        random.shuffle(dados)
        for x, rotulo in dados:
            margem = rotulo * (produto(pesos, x) + vies)
            pesos = [p - taxa * p for p in pesos]
            if margem <= 0:
                pesos = [p + taxa * C * rotulo * v for p, v in zip(pesos, x)]
                vies += taxa * C * rotulo
    return pesos, vies
