import numpy as np


def fit_ridge(X, y, lam):
    design = np.hstack([X, np.ones((len(X), 1))])
    gram = design.T.dot(design)
    beta = np.linalg.solve(gram + lam * np.eye(len(gram)), design.T.dot(y))
    return beta[:-1], beta[-1]
