import cvxopt
import numpy as np

cvxopt.solvers.options["show_progress"] = False


def dual(K, y, C):
    n = len(y)
    P = cvxopt.matrix(np.outer(y, y) * K)
    G = cvxopt.matrix(np.vstack((-np.eye(n), np.eye(n))))
    h = cvxopt.matrix(np.hstack((np.zeros(n), np.full(n, C))))
    sol = cvxopt.solvers.qp(P, cvxopt.matrix(-np.ones(n)), G, h)
    a = np.ravel(sol["x"])
    erro = y - K @ (a * y)
    b = np.median(erro[a > 1e-5])
    return a, b


def fit_soft_margin(X, y, C):
    a, b = dual(X @ X.T, y, C)
    sv = a > 1e-6
    return a, (a[sv] * y[sv]) @ X[sv], b
