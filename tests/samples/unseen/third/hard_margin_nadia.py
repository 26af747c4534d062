import numpy as np
from cvxopt import matrix
from cvxopt.solvers import qp


def get_alphas(X, y):
    m = len(X)
    H = (y[:, None] * X) @ (y[:, None] * X).T
    out = qp(matrix(H), matrix(-1.0, (m, 1)), matrix(-np.eye(m)), matrix(0.0, (m, 1)),
             matrix(y, (1, m)), matrix(0.0), options={"show_progress": False})
    return np.array(out["x"])[:, 0]


def get_bias(alphas, w, X, y):
    S = np.nonzero(alphas > 0)[0]
    return float(np.mean(y[S] - X[S] @ w))


def fit_hard_margin(X, y):
    alphas = get_alphas(X, y)
    w = X.T @ (alphas * y)
    return alphas, w, get_bias(alphas, w, X, y)
