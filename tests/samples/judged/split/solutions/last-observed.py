import numpy as np


def best_split(X, y):
    least = np.inf
    for j in range(X.shape[1]):
        for value in sorted(set(X[:, j]))[:-1]:
            sides = y[X[:, j] <= value], y[X[:, j] > value]
            gini = sum(len(side) * (1 - side.mean() ** 2 - (1 - side.mean()) ** 2) for side in sides)
            if gini <= least + 1e-12:
                least, best = gini, [float(j), value]
    return best
