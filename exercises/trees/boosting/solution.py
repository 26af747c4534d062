import numpy as np


def initial_score(y):
    return np.log(y.mean() / (1 - y.mean()))


def residuals(y, F):
    return y - 1 / (1 + np.exp(-F))


def goes_left(values, threshold):
    return values <= threshold


def squared_error(r, left):
    return sum(len(side) * side.var() for side in (r[left], r[~left]) if len(side))


def leaf_value(y, F):
    p = 1 / (1 + np.exp(-F))
    return np.sum(y - p) / np.sum(p * (1 - p))


def leaves_of(y, F, left, rate):
    return leaf_value(y[left], F[left]), leaf_value(y[~left], F[~left])


def next_scores(y, F, values, rate):
    return F + rate * values


def fit_stump(X, r):
    splits = [(column, value) for column in range(X.shape[1]) for value in np.unique(X[:, column])]
    splits = [(column, value) for column, value in splits if 0 < goes_left(X[:, column], value).sum() < len(r)]
    column, threshold = min(splits, key=lambda split: squared_error(r, goes_left(X[:, split[0]], split[1])))
    return column, threshold


def boost(X, y, rounds, rate):
    F = np.full(len(y), initial_score(y))
    stumps = []
    for _ in range(rounds):
        column, threshold = fit_stump(X, residuals(y, F))
        left = goes_left(X[:, column], threshold)
        leaves = leaves_of(y, F, left, rate)
        F = next_scores(y, F, np.where(left, *leaves), rate)
        stumps.append((column, threshold, *leaves))
    return stumps
