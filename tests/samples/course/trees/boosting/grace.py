import numpy as np


def residuals(y, F):
    return y - 1 / (1 + np.exp(-F))


def initial_score(y):
    return y.mean()


def fit_stump(X, r):
    lowest = np.inf
    for j, x in enumerate(X.T):
        v = np.unique(x)
        for t in v[:-1] + np.diff(v) / 2:
            loss = r[x <= t].var() * np.sum(x <= t) + r[x > t].var() * np.sum(x > t)
            if loss < lowest:
                lowest, answer = loss, (j, t)
    return answer


def leaf_value(y, F):
    return residuals(y, F).mean()


def boost(X, y, rounds, rate):
    F, trees = np.full(len(y), initial_score(y)), []
    for _ in range(rounds):
        j, t = fit_stump(X, residuals(y, F))
        L = X[:, j] <= t
        trees.append((j, t, leaf_value(y[L], F[L]), leaf_value(y[~L], F[~L])))
        F += rate * np.where(L, *trees[-1][2:])
    return trees
