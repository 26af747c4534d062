import numpy as np


def fit_logistic(X, y, lam):
    n, d = X.shape
    A = np.matrix(np.insert(X, 0, 1, axis=1))
    t = np.matrix(y).T
    beta = np.matrix(np.zeros((d + 1, 1)))
    for _ in range(25):
        p = 1 / (1 + np.exp(-A * beta))
        R = np.diagflat(np.multiply(p, 1 - p))
        beta -= (A.T * R * A / n + lam * np.eye(d + 1)).I * (A.T * (p - t) / n + lam * beta)
    return beta.A1[1:], beta.A1[0]
