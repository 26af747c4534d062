from collections import Counter
from fractions import Fraction


def gini(labels):
    return 1 - sum(Fraction(c, len(labels)) ** 2 for c in Counter(labels).values())


def best_split(X, y):
    options = []
    for j, column in enumerate(X.T.tolist()):
        for t in sorted(set(column))[:-1]:
            left = [k for v, k in zip(column, y) if v <= t]
            right = [k for v, k in zip(column, y) if v > t]
            options.append((len(left) * gini(left) + len(right) * gini(right), j, t))
    return min(options)[1:]
