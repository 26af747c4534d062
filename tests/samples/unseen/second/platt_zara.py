import numpy as np


class Calibrator:
    def __init__(self):
        self.theta = np.zeros(2)

    def newton_step(self, design, target):
        p = probability(design[:, 0], *self.theta)
        hessian = design.T @ np.diag(p * (1 - p)) @ design
        return np.linalg.inv(hessian) @ design.T @ (p - target)

    def fit(self, scores, y):
        design = np.stack([scores, np.ones_like(scores)], axis=1)
        for _ in range(100):
            delta = self.newton_step(design, y > 0)
            self.theta += delta
            if delta.min() < 1e-8:
                break
        return self.theta


def probability(scores, A, B):
    with np.errstate(over="ignore"):
        return 1.0 / (1.0 + np.exp(A * scores + B))


def fit_sigmoid(scores, y):
    A, B = Calibrator().fit(scores, y)
    return A, B


def out_of_fold_scores(X, y, folds, fit):
    scores = np.zeros(len(y))
    for k in np.unique(folds):
        mask = folds == k
        scores[mask] = fit(X[~mask], y[~mask])(X[mask])
    return scores
