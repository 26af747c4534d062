import numpy as np


def impurity(labels):
    p = np.mean(labels)
    return 2 * p * (1 - p)


def best_split(X, y):
    n, d = X.shape
    for feature in range(d):
        lowest = 1.0
        for value in np.unique(X[:, feature])[:-1]:
            a, b = y[X[:, feature] <= value], y[X[:, feature] > value]
            g = len(a) / n * impurity(a) + len(b) / n * impurity(b)
            if g < lowest:
                lowest, column, threshold = g, feature, value
    return column, threshold
