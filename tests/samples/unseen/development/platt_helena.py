import numpy as np


def probability(scores, A, B):
    return np.exp(-np.logaddexp(0, A * np.asarray(scores) + B))


def fit_sigmoid(scores, y):
    npos, nneg = np.sum(y > 0), np.sum(y < 0)
    t = np.where(y > 0, (npos + 1) / (npos + 2), 1 / (nneg + 2))
    F = np.column_stack([scores, np.ones(len(y))])

    def perda(v):
        return np.sum(np.logaddexp(0, F @ v) - (1 - t) * (F @ v))

    v = np.zeros(2)
    for _ in range(50):
        p = probability(scores, *v)
        direcao = np.linalg.solve(F.T @ (F * (p * (1 - p))[:, None]) + 1e-12 * np.eye(2), F.T @ (t - p))
        passo = 1.0
        while perda(v - passo * direcao) > perda(v) and passo > 1e-8:
            passo /= 2
        v = v - passo * direcao
    return v[0], v[1]


def out_of_fold_scores(X, y, folds, fit):
    saida = np.empty(len(y))
    for k in np.unique(folds):
        saida[folds == k] = fit(X[folds != k], y[folds != k])(X[folds == k])
    return saida
