import numpy as np


def probability(scores, A, B):
    z = A * scores + B
    e = np.exp(-np.abs(z))
    return np.where(z >= 0, e, 1.0) / (1 + e)


def fit_sigmoid(scores, y):
    t = (y > 0).astype(float)
    A = B = 0.0
    for _ in range(6000):
        r = t - probability(scores, A, B)
        grad_A, grad_B = np.mean(r * scores), np.mean(r)
        A = A - 2 * grad_A
        B = B - 2 * grad_A
    return A, B


def out_of_fold_scores(X, y, folds, fit):
    partes = []
    for k in np.unique(folds):
        modelo = fit(X[folds != k], y[folds != k])
        partes.append(modelo(X[folds == k]))
    return np.concatenate(partes)
