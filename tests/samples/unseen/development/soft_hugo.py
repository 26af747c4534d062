import cvxopt
import numpy as np


def solve_dual(X, y, C):
    n = len(y)
    P = cvxopt.matrix(np.outer(y, y) * np.dot(X, X.T))
    q = cvxopt.matrix(-1.0, (n, 1))
    G = cvxopt.matrix(np.r_[np.eye(n), -np.eye(n)])
    h = cvxopt.matrix(np.r_[C * np.ones(n), np.zeros(n)])
    A = cvxopt.matrix(y, (1, n))
    result = cvxopt.solvers.qp(P, q, G, h, A, cvxopt.matrix(0.0), options={"show_progress": False})
    return np.array(result["x"])


def fit_soft_margin(X, y, C):
    alpha = solve_dual(X, y, C)
    w = np.dot(alpha * y, X)
    scores = np.dot(X, w)
    candidates = y - scores
    losses = np.maximum(0, 1 - y * (scores + candidates[:, None])).sum(axis=1)
    return alpha, w, candidates[losses.argmin()]
