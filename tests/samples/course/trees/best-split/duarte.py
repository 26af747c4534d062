import numpy as np


def gini(y):
    return 2 * y.mean() * (1 - y.mean())


def best_split(X, y):
    candidatos = {}
    for j in range(X.shape[1]):
        v = np.unique(X[:, j])
        for limiar in (v[1:] + v[:-1]) / 2:
            esq = X[:, j] <= limiar
            candidatos[j, limiar] = np.mean([gini(y[esq]), gini(y[~esq])])
    return min(candidatos, key=candidatos.get)
