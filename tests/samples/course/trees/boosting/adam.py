import math


def sigmoid(f):
    return 1 / (1 + math.exp(-f))


def initial_score(y):
    return math.log(sum(y)) - math.log(len(y) - sum(y))


def sse(values):
    mean = sum(values) / len(values)
    return sum((v - mean) ** 2 for v in values)


def fit_stump(X, r):
    found = []
    for j in range(len(X[0])):
        pairs = [(row[j], e) for row, e in zip(X, r)]
        for t in sorted({v for v, _ in pairs})[:-1]:
            found.append((sse([e for v, e in pairs if v <= t]) + sse([e for v, e in pairs if v > t]), j, t))
    return min(found)[1:]


def leaf_value(y, F):
    p = [sigmoid(f) for f in F]
    return (sum(y) - sum(p)) / sum(q * (1 - q) for q in p)


def boost(X, y, rounds, rate):
    F, stumps = [initial_score(y)] * len(y), []
    while len(stumps) < rounds:
        j, t = fit_stump(X, [k - sigmoid(f) for k, f in zip(y, F)])
        sides = [[i for i in range(len(y)) if (X[i][j] <= t) == side] for side in (True, False)]
        a, b = [leaf_value([y[i] for i in s], [F[i] for i in s]) for s in sides]
        F = [f + rate * (a if row[j] <= t else b) for f, row in zip(F, X)]
        stumps.append([j, t, a, b])
    return stumps
