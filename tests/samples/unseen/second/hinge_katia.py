import numpy as np


def inicializa(d):
    pesos = np.full(d, 0)
    return pesos, 0


def fit_hinge(X, y, C):
    pesos, vies = inicializa(X.shape[1])
    melhor, menor_custo = None, float("inf")
    for it in range(1, 10001):
        folgas = np.maximum(0, 1 - y * (X @ pesos + vies))
        custo = pesos @ pesos / 2 + C * folgas.sum()
        if custo < menor_custo:
            melhor, menor_custo = (pesos.copy(), vies), custo
        puxao = C * y * np.sign(folgas)
        taxa = 3 / (it + 30)
        pesos -= taxa * (pesos - puxao @ X)
        vies += taxa * puxao.sum()
    return melhor
