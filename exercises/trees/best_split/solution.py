import numpy as np


def impurity(y, left):
    """Return the Gini impurity of the two sides, weighted by their sizes."""
    sides = [side for side in (y[left], y[~left]) if len(side)]
    return sum(len(side) * 2 * side.mean() * (1 - side.mean()) for side in sides) / len(y)


def thresholds(values):
    distinct = np.unique(values)
    return (distinct[:-1] + distinct[1:]) / 2


def best_split(X, y):
    splits = [(column, threshold) for column in range(X.shape[1]) for threshold in thresholds(X[:, column])]
    column, threshold = min(splits, key=lambda split: impurity(y, X[:, split[0]] <= split[1]))
    return column, threshold
