import numpy as np


def probability(scores, A, B):
    return 0.5 - 0.5 * np.tanh((A * scores + B) / 2)


def fit_sigmoid(scores, y, rate=0.01, steps=200):
    A = B = 0.0
    for _ in range(steps):
        error = (y > 0) - probability(scores, A, B)
        A, B = A - rate * np.mean(error * scores), B - rate * np.mean(error)
    return A, B


def out_of_fold_scores(X, y, folds, fit):
    return [fit(X[folds != fold], y[folds != fold])(row) for row, fold in zip(X, folds)]
