import numpy as np


def best_split(X, y):
    # The Gini impurity of 0/1 labels is twice their variance.
    def gain(split):
        left = X[:, split[0]] <= split[1]
        if left.all():
            return -1
        return y.var() - left.mean() * y[left].var() - (~left).mean() * y[~left].var()

    return max(((j, t) for j in reversed(range(X.shape[1])) for t in np.unique(X[:, j])), key=gain)
