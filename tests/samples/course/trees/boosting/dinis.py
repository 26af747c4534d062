import numpy as np


def initial_score(y):
    return np.log(y.mean() / (1 - y.mean()))


def fit_stump(X, r):
    erros = {}
    for j, x in enumerate(X.T):
        for t in np.unique(x)[:-1]:
            erros[j, t] = sum(s.var() * s.size for s in (r[x <= t], r[x > t]))
    return min(erros, key=erros.get)


def leaf_value(y, F):
    p = 1 / (1 + np.exp(-F))
    return sum(y - p) / sum(p - p * p)


def boost(X, y, rounds, rate):
    previsao, arvores = np.repeat(initial_score(y), len(y)), []
    for _ in range(rounds):
        j, t = fit_stump(X, y - previsao)
        m = X[:, j] <= t
        esq, dta = leaf_value(y[m], previsao[m]), leaf_value(y[~m], previsao[~m])
        previsao += rate * (m * esq + ~m * dta)
        arvores.append((j, t, esq, dta))
    return arvores
