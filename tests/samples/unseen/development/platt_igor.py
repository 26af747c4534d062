import numpy as np
from scipy.special import expit


def probability(scores, A, B):
    return expit(-(A * scores + B))


def fit_sigmoid(scores, y):
    A, B = 0.0, 0.0
    targets = y.astype(float)
    for _ in range(8000):
        residual = targets - probability(scores, A, B)
        A -= 2.0 * np.mean(residual * scores)
        B -= 2.0 * np.mean(residual)
    return A, B


def out_of_fold_scores(X, y, folds, fit):
    result = np.zeros(len(y))
    for k in range(int(folds.max()) + 1):
        test = folds == k
        model = fit(X[~test], y[~test])
        result[test] = model(X[test])
    return result
