from collections import namedtuple

import numpy as np
from scipy.special import expit, logit

Toco = namedtuple("Toco", "coluna limiar esquerda direita")


def initial_score(y):
    return logit(y.mean())


def fit_stump(X, r):
    maior = -1
    for j, x in enumerate(X.T):
        v = np.unique(x)
        for t in (v[:-1] + v[1:]) / 2:
            e = x <= t
            ganho = r[e].sum() ** 2 / e.sum() + r[~e].sum() ** 2 / (~e).sum()
            if ganho >= maior:
                maior, corte = ganho, (j, t)
    return corte


def leaf_value(y, F):
    return np.mean(y - expit(F)) / (np.mean(expit(F) * expit(-F)) + 1e-15)


def boost(X, y, rounds, rate):
    tocos = []
    for _ in range(rounds):
        F = np.full(len(y), initial_score(y))
        for s in tocos:
            F += rate * np.where(X[:, s.coluna] <= s.limiar, s.esquerda, s.direita)
        j, t = fit_stump(X, y - expit(F))
        e = X[:, j] <= t
        tocos.append(Toco(j, t, leaf_value(y[e], F[e]), leaf_value(y[~e], F[~e])))
    return tocos
