import numpy as np
from scipy.optimize import root
from scipy.special import expit


def probability(scores, A, B):
    return expit(-(A * scores + B))


def fit_sigmoid(scores, y):
    t = (y + 1) / 2
    design = np.c_[scores, np.ones(len(y))]
    return tuple(root(lambda p: design.T @ (t - expit(-design @ p)), [0, 0], method="lm").x)


def out_of_fold_scores(X, y, folds, fit):
    models = {k: fit(X, y) for k in set(folds.tolist())}
    return np.array([models[k](row[None, :])[0] for row, k in zip(X, folds.tolist())])
