import cvxopt
import numpy as np


def epsilon_loss(y, f, epsilon):
    return (abs(y - f) - epsilon).clip(min=0)


def box(size, C):
    G = np.vstack([np.identity(size), -np.identity(size)])
    h = np.hstack([C * np.ones(size), np.zeros(size)])
    return cvxopt.matrix(G), cvxopt.matrix(h)


def fit_svr(K, y, C, epsilon):
    n = K.shape[0]
    G, h = box(n, C)
    P = cvxopt.matrix(np.vstack([np.hstack([K, -K]), np.hstack([-K, K])]))
    q = cvxopt.matrix(np.hstack([epsilon - y, epsilon + y]))
    A = cvxopt.matrix([1.0] * n + [-1.0] * n, (1, 2 * n))
    cvxopt.solvers.options["show_progress"] = False
    answer = cvxopt.solvers.qp(P, q, G, h, A, cvxopt.matrix(0.0))
    x = np.array(answer["x"]).ravel()
    return x[:n], x[n:], answer["y"][0]
