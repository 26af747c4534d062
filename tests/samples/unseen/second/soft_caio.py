import numpy as np


def calcula_eta(xi, xj):
    return xi.dot(xi) + xj.dot(xj) - 2 * xi.dot(xj)


def intervalo(ai, aj, mesmo_rotulo, C):
    if mesmo_rotulo:
        return max(0, ai + aj - C), min(C, ai + aj)
    return max(0, aj - ai), min(C, C - ai + aj)


def fit_soft_margin(X, y, C):
    n, d = X.shape
    mult, pesos = np.zeros(n), np.zeros(d)
    quietas = 0
    while quietas < 100:
        quietas += 1
        for i, j in enumerate(np.random.randint(0, n, n)):
            eta = calcula_eta(X[i], X[j])
            if eta < 1e-10:
                continue
            erro_i, erro_j = X[i].dot(pesos) - y[i], X[j].dot(pesos) - y[j]
            L, H = intervalo(mult[i], mult[j], y[i] == y[j], C)
            novo = mult[j] - y[j] * (erro_i - erro_j) / eta
            novo = min(max(novo, L), H)
            if abs(novo - mult[j]) > 1e-4 * C:
                mult[i] += y[i] * y[j] * (mult[j] - novo)
                mult[j] = novo
                pesos = (mult * y).dot(X)
                quietas = 0
    residuos = sorted(y - X.dot(pesos))
    return mult, pesos, residuos[int(sum(y > 0))]
