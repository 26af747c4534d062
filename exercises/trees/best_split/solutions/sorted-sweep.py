import numpy as np


def best_split(X, y):
    """Sweep each sorted column once. The threshold is an observed value, and the last of tied splits wins."""
    n, least = len(y), np.inf
    for column in range(X.shape[1]):
        order = np.argsort(X[:, column])
        values, ones = X[order, column], np.cumsum(y[order])
        for size in np.flatnonzero(np.diff(values)) + 1:
            left, right = ones[size - 1], ones[-1] - ones[size - 1]
            gini = left * (1 - left / size) + right * (1 - right / (n - size))
            if gini <= least + 1e-12:
                least, best = gini, (column, values[size - 1])
    return best
