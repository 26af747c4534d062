import numpy as np


def fit_ridge(X, y, lam):
    # equações normais com a coluna de uns
    n, d = X.shape
    A = np.matrix(np.c_[np.ones(n), X])
    D = np.eye(d + 1)
    D[0, 0] = 0
    teta = (A.T * A + n * lam * D).I * A.T * np.matrix(y).T
    teta = np.asarray(teta).ravel()
    return teta[1:], teta[0]
