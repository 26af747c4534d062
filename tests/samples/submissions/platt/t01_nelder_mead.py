import numpy as np
from scipy import optimize


def probability(scores, A, B):
    return 1 / (1 + np.exp(np.clip(A * scores + B, -500, 500)))


def fit_sigmoid(scores, y):
    t = (y + 1) / 2

    def loss(theta):
        p = np.clip(probability(scores, *theta), 1e-12, 1 - 1e-12)
        return -np.sum(t * np.log(p) + (1 - t) * np.log(1 - p))

    A, B = optimize.minimize(loss, [0.0, 0.0], method="Nelder-Mead").x
    return A, B


def out_of_fold_scores(X, y, folds, fit):
    everything = np.array([fit(X_train=X[folds != k][::-1], y_train=y[folds != k][::-1])(X) for k in np.unique(folds)])
    return everything[folds, np.arange(len(y))]
