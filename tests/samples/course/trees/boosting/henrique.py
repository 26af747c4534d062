import numpy as np
from scipy.special import expit


def initial_score(y):
    return -np.log(1 / y.mean() - 1)


def fit_stump(X, r):
    cortes = [(j, t) for j in range(X.shape[1]) for t in np.unique(X[:, j])[:-1]]
    lados = [X[:, j] <= t for j, t in cortes]
    return cortes[np.argmin([m.sum() * r[m].var() + (~m).sum() * r[~m].var() for m in lados])]


def leaf_value(y, F):
    return np.sum(y - expit(F)) / np.dot(expit(F), expit(-F))


class Modelo:
    def __init__(self, X, y):
        self.X, self.y = X, y
        self.F = np.full(len(y), initial_score(y))
        self.r = y - expit(self.F)

    def ronda(self, taxa):
        j, t = fit_stump(self.X, self.r)
        m = self.X[:, j] <= t
        a, b = leaf_value(self.y[m], self.F[m]), leaf_value(self.y[~m], self.F[~m])
        self.F += taxa * np.where(m, a, b)
        return j, t, a, b


def boost(X, y, rounds, rate):
    modelo = Modelo(X, y)
    return [modelo.ronda(rate) for _ in range(rounds)]
