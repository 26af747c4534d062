import numpy as np
from cvxopt import matrix, solvers


def fit_hinge(X, y, C):
    n, d = X.shape
    P = np.diag(np.r_[np.ones(d), np.zeros(n + 1)])
    q = np.r_[np.zeros(d + 1), np.full(n, C)]
    G = -np.block([[y[:, None] * X, y[:, None], np.eye(n)], [np.zeros((n, d + 1)), np.eye(n)]])
    h = -np.r_[np.ones(n), np.zeros(n)]
    x = np.ravel(solvers.qp(matrix(P), matrix(q), matrix(G), matrix(h), options={"show_progress": False})["x"])
    return x[:d], x[d]
