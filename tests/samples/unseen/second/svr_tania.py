import numpy as np
from cvxopt import matrix, solvers


class SVR:
    def __init__(self, C, epsilon):
        self.C, self.epsilon = C, epsilon

    def fit(self, K, y):
        n = len(y)
        P = np.kron([[1, -1], [-1, 1]], K)
        q = self.epsilon + np.kron([-1, 1], y)
        G = np.kron([[-1], [1]], np.eye(2 * n))
        h = np.kron([0, self.C], np.ones(2 * n))
        A = np.kron([[1, -1]], np.ones(n))
        sol = solvers.qp(*(matrix(M) for M in (P, q, G, h, A, 0.0)), options={"show_progress": False})
        self.up, self.down = np.split(np.ravel(sol["x"]), 2)
        fitted = K @ (self.up - self.down)
        self.bias = np.mean(y - fitted)
        return self


def fit_svr(K, y, C, epsilon):
    m = SVR(C, epsilon).fit(K, y)
    return m.up, m.down, m.bias


def epsilon_loss(y, f, epsilon):
    return np.maximum(0, np.maximum(y - f, f - y) - epsilon)
