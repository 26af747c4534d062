import math

import numpy as np
from scipy.optimize import fmin


def _p(z):
    if z > 0:
        return math.exp(-z) / (1 + math.exp(-z))
    return 1 / (1 + math.exp(z))


def probability(scores, A, B):
    return np.array([_p(A * f + B) for f in scores])


def fit_sigmoid(scores, y):
    def nll(ab):
        return np.logaddexp(0, y * (ab[0] * scores + ab[1])).sum()

    A, B = fmin(nll, [-1.0, -0.5], xtol=1e-7, ftol=1e-9, maxiter=3000, maxfun=6000, disp=False)
    return A, B


def out_of_fold_scores(X, y, folds, fit):
    pares = []
    for k in sorted(set(folds)):
        dentro = [i for i, f in enumerate(folds) if f == k]
        fora = [i for i, f in enumerate(folds) if f != k]
        pares += zip(dentro, fit(X[fora], y[fora])(X[dentro]))
    return np.array([s for _, s in sorted(pares)])
