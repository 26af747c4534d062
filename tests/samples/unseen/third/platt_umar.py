import numpy as np


def probability(scores, A, B):
    return 0.5 * (1 - np.tanh((A * np.asarray(scores) + B) / 2))


def fit_sigmoid(scores, y):
    t = (y + 1) / 2
    F = np.column_stack([scores, np.ones(len(scores))])
    theta = np.zeros(2)
    for iteration in range(100):
        p = probability(scores, theta[0], theta[1])
        g = F.T @ (t - p)
        H = F.T @ (F * (p * (1 - p))[:, None]) + 1e-10 * np.eye(2)
        delta = -np.linalg.solve(H, g)
        theta += delta
        if delta.max() < 1e-8:
            break
    return theta[0], theta[1]


def out_of_fold_scores(X, y, folds, fit):
    models = {k: fit(X[folds != k], y[folds != k]) for k in set(folds.tolist())}
    return np.array([models[k](X[i:i + 1])[0] for i, k in enumerate(folds.tolist())])
