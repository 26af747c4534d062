import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


def probability(scores, A, B):
    return expit(-A * scores - B)


def fit_sigmoid(scores, y):
    t = np.where(y == 1, 1.0, 0.0)

    def loss(params):
        p = probability(scores, *params)
        return np.sum((t - p) ** 2)

    A, B = minimize(loss, x0=[-1.0, 0.0]).x
    return A, B


def out_of_fold_scores(X, y, folds, fit):
    out = np.full(len(y), np.nan)
    for fold in np.unique(folds):
        held = np.flatnonzero(folds == fold)
        out[held] = fit(np.delete(X, held, axis=0), np.delete(y, held))(X[held])
    return out
