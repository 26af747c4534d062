import numpy as np


def initial_score(y):
    return np.log(y.sum() / (1 - y).sum())


def fit_stump(X, r):
    scores = []
    for j, x in enumerate(X.T):
        for t in sorted(set(x))[:-1]:
            scores.append((sum(s.sum() * s.mean() for s in (r[x <= t], r[x > t])), j, t))
    return max(scores)[1:]


def leaf_value(y, F):
    p = np.exp(F) / (1 + np.exp(F))
    return np.sum(y - p) / np.sum(p * (1 - p))


def boost(X, y, rounds, rate):
    F0 = np.full(len(y), initial_score(y))
    F, ensemble = F0, []
    for m in range(rounds):
        j, t = fit_stump(X, y - np.exp(F) / (1 + np.exp(F)))
        low = X[:, j] <= t
        left, right = leaf_value(y[low], F[low]), leaf_value(y[~low], F[~low])
        F = F0 + rate * np.where(low, left, right)
        ensemble.append((j, t, left, right))
    return ensemble
