import math
import numpy as np


def probability(scores, A, B):
    probs = []
    for f in scores:
        probs.append(1.0 / (1.0 + math.exp(A * f + B)))
    return np.array(probs)


def fit_sigmoid(scores, y):
    n1 = sum(1 for v in y if v > 0)
    n0 = len(y) - n1
    t = np.array([(n1 + 1) / (n1 + 2) if v > 0 else 1 / (n0 + 2) for v in y])
    A = B = 0.0
    for _ in range(50):
        p = probability(scores, A, B)
        q = p * (1 - p)
        h11, h12, h22 = q @ scores ** 2, q @ scores, q.sum()
        g1, g2 = (t - p) @ scores, (t - p).sum()
        det = h11 * h22 - h12 * h12
        A -= (h22 * g1 - h12 * g2) / det
        B -= (h11 * g2 - h12 * g1) / det
    return A, B


def out_of_fold_scores(X, y, folds, fit):
    resultado = np.zeros(len(X))
    for k in sorted(set(folds)):
        fora = folds == k
        pontuar = fit(X[~fora], y[~fora])
        resultado[fora] = pontuar(X[fora])
    return resultado
