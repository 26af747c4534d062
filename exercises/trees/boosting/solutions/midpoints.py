import numpy as np
from scipy.special import expit, logit


def initial_score(y):
    return logit(np.mean(y))


def fit_stump(X, r):
    """Maximise the gain. The threshold is a midpoint, and the last of tied splits wins."""
    most = -np.inf
    for column, values in enumerate(X.T):
        distinct = np.unique(values)
        for threshold in (distinct[:-1] + distinct[1:]) / 2:
            gain = sum(side.sum() ** 2 / len(side) for side in (r[values <= threshold], r[values > threshold]))
            if gain >= most - 1e-12:
                most, best = gain, [column, threshold]
    return best


def leaf_value(y, F):
    return (y - expit(F)).sum() / ((expit(F) * expit(-F)).sum() + 1e-9)


def boost(X, y, rounds, rate):
    F = initial_score(y) + 0 * y
    stumps = []
    while len(stumps) < rounds:
        stump = fit_stump(X, y - expit(F))
        left = X[:, stump[0]] <= stump[1]
        stump += [leaf_value(y[side], F[side]) for side in (left, ~left)]
        F += rate * np.where(left, stump[2], stump[3])
        stumps.append(stump)
    return np.array(stumps)
