import numpy as np
from cvxopt import matrix, solvers


def epsilon_loss(y, f, epsilon):
    return np.clip(np.abs(y - f) - epsilon, 0, None)


def fit_svr(K, y, C, epsilon):
    n = len(y)
    P = np.block([[K, -K], [-K, K]])
    q = np.r_[epsilon - y, epsilon + y]
    G = np.r_[-np.eye(2 * n), np.eye(2 * n)]
    h = np.r_[np.zeros(2 * n), np.full(2 * n, C)]
    A = np.r_[np.ones(n), -np.ones(n)][None]
    z = solvers.qp(matrix(P), matrix(q), matrix(G), matrix(h), matrix(A), matrix(0.0), options={"show_progress": False})["x"]
    alpha, alpha_star = np.array(z).reshape(2, n)
    r = y - K @ (alpha - alpha_star)
    return alpha, alpha_star, np.median(np.r_[r - epsilon, r + epsilon])
