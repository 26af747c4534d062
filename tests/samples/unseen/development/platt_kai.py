import numpy as np

LEARNING_RATE = 0.1
N_ITER = 100


def probability(scores, A, B):
    return 0.5 * (1 - np.tanh((A * scores + B) / 2))


def fit_sigmoid(scores, y):
    t = (y + 1) / 2
    A = B = 0.0
    for _ in range(N_ITER):
        d = t - probability(scores, A, B)
        A, B = A - LEARNING_RATE * (d * scores).mean(), B - LEARNING_RATE * d.mean()
    return A, B


def out_of_fold_scores(X, y, folds, fit):
    models = {k: fit(X[folds != k], y[folds != k]) for k in np.unique(folds)}
    return np.array([models[k](X[i:i + 1])[0] for i, k in enumerate(folds)])
