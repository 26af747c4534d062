import numpy as np
from cvxopt import matrix, solvers

solvers.options["show_progress"] = False


def fit_soft_margin(X, y, C):
    m = len(y)
    Z = y[:, None] * X
    P = matrix(Z @ Z.T)
    q = matrix(-np.ones(m))
    G = matrix(np.vstack([-np.eye(m), np.eye(m)]))
    h = matrix(np.hstack([np.zeros(m), np.full(m, C)]))
    sol = solvers.qp(P, q, G, h, matrix(y.reshape(1, -1)), matrix(0.0))
    alpha = np.array(sol["x"]).flatten()
    w = Z.T @ alpha
    S = alpha > 1e-5
    b = np.mean(y[S] - X[S] @ w)
    return alpha, w, b
