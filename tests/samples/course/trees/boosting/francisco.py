import numpy as np
from scipy.special import expit, logit


def initial_score(y):
    return float(logit(np.average(y)))


def fit_stump(X, r):
    def erro(j, t):
        e = X[:, j] <= t
        return np.sum((r - np.where(e, r[e].mean(), r[~e].mean())) ** 2)

    return min((erro(j, t), j, t) for j in range(X.shape[1]) for t in np.unique(X[:, j])[:-1])[1:]


def leaf_value(y, F):
    p = expit(F)
    return (y - p).sum() / (p * (1 - p)).sum()


def boost(X, y, rounds, rate):
    F, lista = np.full(y.shape, initial_score(y)), []
    for ronda in range(rounds):
        j, t = fit_stump(X, y - expit(F))
        e = X[:, j] <= t
        folhas = [rate * leaf_value(y[s], F[s]) for s in (e, ~e)]
        F[e] += folhas[0]
        F[~e] += folhas[1]
        lista.append((j, t, folhas[0], folhas[1]))
    return lista
