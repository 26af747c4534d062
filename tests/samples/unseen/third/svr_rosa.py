import cvxopt as co
import numpy as np


def epsilon_loss(y, f, epsilon):
    return np.fmax(0.0, np.fabs(y - f) - epsilon)


def fit_svr(K, y, C, epsilon):
    n = K.shape[0]
    D = np.hstack([np.eye(n), -np.eye(n)])  # beta = D z
    box = np.kron([[1.0], [-1.0]], np.eye(2 * n))
    limits = np.repeat([float(C), 0.0], 2 * n)
    args = [D.T @ K @ D, epsilon - D.T @ y, box, limits, D.sum(axis=0, keepdims=True), np.zeros(1)]
    z = np.ravel(co.solvers.qp(*map(co.matrix, args), options={"show_progress": False})["x"])
    g = K @ D @ z
    edges = list(y - g - epsilon) + list(y - g + epsilon)
    b = min(edges, key=lambda c: epsilon_loss(y, g + c, epsilon).sum())
    return z[:n], z[n:], b
