import numpy as np


def impurity(y, left):
    return sum(len(side) * side.var() for side in (y[left], y[~left]))


def best_split(X, y):
    best = (np.inf, 0, 0.0)
    for column in range(X.shape[1]):
        values = np.unique(X[:, column])
        for threshold in (values[1:] + values[:-1]) / 2:
            best = min(best, (impurity(y, X[:, column] <= threshold), column, threshold))
    return best[1:]
