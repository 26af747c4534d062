import numpy as np


def probability(scores, A, B):
    return np.exp(-np.logaddexp(0.0, A * scores + B))


def fit_sigmoid(scores, y):
    n1 = (y > 0).sum()
    n0 = len(y) - n1
    t = np.where(y > 0, (n1 + 1) / (n1 + 2), 1 / (n0 + 2))
    A, B = 0.0, np.log((n0 + 1) / (n1 + 1))
    p = probability(scores, A, B)
    for it in range(30):
        d1, d2 = t - p, p * (1 - p)
        h11, h22, h21 = (scores**2 * d2).sum(), d2.sum(), (scores * d2).sum()
        g1, g2 = (scores * d1).sum(), d1.sum()
        if max(abs(g1), abs(g2)) < 1e-5:
            break
        det = h11 * h22 - h21**2
        A -= (h22 * g1 - h21 * g2) / det
        B -= (h11 * g2 - h21 * g1) / det
    return A, B


def out_of_fold_scores(X, y, folds, fit):
    f = np.zeros_like(y)
    for k in range(int(max(folds)) + 1):
        pontua = fit(X[folds != k], y[folds != k])
        f[folds == k] = pontua(X[folds == k])
    return f
