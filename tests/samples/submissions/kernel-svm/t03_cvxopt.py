import cvxopt
import numpy as np

cvxopt.solvers.options["show_progress"] = False


def dual(K, y, C):
    n = len(y)
    P = cvxopt.matrix(2 * np.outer(y, y) * K)
    G = cvxopt.matrix(np.vstack((-np.eye(n), np.eye(n))))
    h = cvxopt.matrix(np.hstack((np.zeros(n), np.full(n, C))))
    sol = cvxopt.solvers.qp(P, cvxopt.matrix(-np.ones(n)), G, h, cvxopt.matrix(y, (1, n)), cvxopt.matrix(0.0))
    a = np.ravel(sol["x"])
    erro = y - K @ (a * y)
    b = sol["y"][0]
    return a, b


def fit_kernel_svm(K, y, C):
    return dual(K, y, C)


def decision_function(K_new, y, alpha, b):
    sv = alpha > 1e-5
    return K_new[:, sv] @ (alpha * y)[sv] + b
