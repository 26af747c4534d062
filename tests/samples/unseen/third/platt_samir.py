import numpy as np
from scipy.optimize import minimize


def probability(scores, A, B):
    return np.exp(-np.logaddexp(0, A * np.asarray(scores) + B))


def fit_sigmoid(scores, y):
    def nll(theta):
        p = np.clip(probability(scores, *theta), 1e-12, 1 - 1e-12)
        return -np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))

    A, B = minimize(nll, [0.0, 0.0], method="Nelder-Mead", options={"initial_simplex": [[0, 0], [-1, 0], [0, 1]]}).x
    return A, B


def out_of_fold_scores(X, y, folds, fit):
    out = np.empty(len(y))
    for k in np.unique(folds):
        test = folds == k
        out[test] = fit(X[~test], y[~test])(X[test])
    return out
