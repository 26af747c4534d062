import numpy as np
from cvxopt import matrix, solvers


def epsilon_loss(y, f, epsilon):
    return np.maximum(y - f - epsilon, 0) + np.maximum(f - y - epsilon, 0)


def fit_svr(K, y, C, epsilon):
    n = len(y)
    P = np.kron([[1, -1], [-1, 1]], K)
    q = np.r_[epsilon - y, epsilon + y]
    G, h = np.r_[-np.eye(2 * n), np.eye(2 * n)], np.r_[np.zeros(2 * n), np.full(2 * n, C)]
    A = np.r_[np.ones(n), -np.ones(n)][None]
    sol = solvers.qp(matrix(P), matrix(q), matrix(G), matrix(h), matrix(A), matrix(0.0), options={"show_progress": False})
    a, s = np.split(np.ravel(sol["x"]), 2)
    r = y - K @ (a - s)
    up, down = (a > 1e-3 * C) & (a < 0.999 * C), (s > 1e-3 * C) & (s < 0.999 * C)
    b = np.mean(np.r_[r[up] - epsilon, r[down] - epsilon]) if up.any() or down.any() else sol["y"][0]
    return a, s, b
