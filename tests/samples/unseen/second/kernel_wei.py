import numpy as np
from cvxopt import matrix, solvers


def fit_kernel_svm(K, y, C):
    n_samples = len(y)
    K_soft = K + np.eye(n_samples) / (2 * C)
    P = matrix(np.outer(y, y) * K_soft)
    q = matrix(np.ones(n_samples) * -1)
    G = matrix(np.diag(np.ones(n_samples) * -1))
    h = matrix(np.zeros(n_samples))
    A = matrix(y, (1, n_samples), "d")
    res = solvers.qp(P, q, G, h, A, matrix(0.0), options={"show_progress": False})
    return np.ravel(res["x"]), res["y"][0]


def decision_function(K_new, y, alpha, b):
    scores = np.full(len(K_new), float(b))
    for i in np.flatnonzero(alpha):
        scores += alpha[i] * y[i] * K_new[:, i]
    return scores
