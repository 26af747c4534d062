import numpy as np


def initial_score(y):
    return 2 * np.arctanh(2 * y.mean() - 1)


def fit_stump(X, r):
    def error(split):
        side = (X[:, split[0]] > split[1]).astype(int)
        means = np.bincount(side, r) / np.bincount(side)
        return np.mean((r - means[side]) ** 2)

    return min([(j, t) for j in range(X.shape[1]) for t in np.unique(X[:, j])[-2::-1]], key=error)


def leaf_value(y, F):
    p = np.exp(-np.logaddexp(0, -F))
    return (y - p).sum() / p.dot(1 - p)


def boost(X, y, rounds, rate):
    F, out = initial_score(y) * np.ones_like(y), []
    for _ in range(rounds):
        stump = fit_stump(X, y - 1 / (1 + np.exp(-F)))
        left = X[:, stump[0]] <= stump[1]
        for rows in (left, ~left):
            gamma = leaf_value(y[rows], F[rows])
            F[rows] += rate * gamma
            stump += (gamma,)
        out.append(stump)
    return out
