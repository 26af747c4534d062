import numpy as np
import scipy.optimize as opt
import scipy.special as sp


def probability(scores, A, B):
    return sp.expit(-A * np.asarray(scores, dtype=float) - B)


def fit_sigmoid(scores, y):
    pos = y == 1
    T = np.full(len(y), 1.0 / ((~pos).sum() + 2))
    T[pos] = (pos.sum() + 1.0) / (pos.sum() + 2)

    def cost(ab):
        z = ab[0] * scores + ab[1]
        d = T - sp.expit(-z)
        return np.sum(np.logaddexp(0, z) - (1 - T) * z), np.array([d @ scores, d.sum()])

    return tuple(opt.minimize(cost, np.zeros(2), jac=True).x)


def out_of_fold_scores(X, y, folds, fit):
    pieces, rows = [], []
    for k in np.unique(folds):
        held = folds == k
        pieces.append(fit(X[~held], y[~held])(X[held]))
        rows.append(np.flatnonzero(held))
    return np.concatenate(pieces)[np.argsort(np.concatenate(rows))]
