import numpy as np
from scipy.special import expit


def initial_score(y):
    return np.log((y == 1).sum() / (y == 0).sum())


def fit_stump(X, r):
    best = (np.inf,)
    for c in range(X.shape[1]):
        for t in np.unique(X[:, c])[:-1]:
            a, b = r[X[:, c] <= t], r[X[:, c] > t]
            best = min(best, (np.mean((a - a.mean()) ** 2) + np.mean((b - b.mean()) ** 2), c, t))
    return best[1], best[2]


def leaf_value(y, F):
    return np.sum(y - expit(F)) / np.sum(expit(F) * (1 - expit(F)))


def boost(X, y, rounds, rate):
    F, model = np.zeros(len(y)) + initial_score(y), []
    for _ in range(rounds):
        c, t = fit_stump(X, y - expit(F))
        mask = X[:, c] <= t
        values = leaf_value(y[mask], F[mask]), leaf_value(y[~mask], F[~mask])
        F = F + rate * np.where(mask, *values)
        model.append((c, t, *values))
    return model
