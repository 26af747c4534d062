import numpy as np
import cvxopt


def fit_hard_margin(X, y):
    n = len(y)
    Xy = X * y.reshape(-1, 1)
    cvxopt.solvers.options["show_progress"] = False
    args = [Xy @ Xy.T, -np.ones(n), -np.eye(n), np.zeros(n), y.reshape(1, n), np.zeros(1)]
    alpha = np.array(cvxopt.solvers.qp(*map(cvxopt.matrix, args))["x"])[:, 0]
    w = alpha @ Xy
    b = -(np.min(X[y == 1] @ w) + np.max(X[y == -1] @ w)) / 2
    return alpha, w, b
