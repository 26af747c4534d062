import numpy as np
from cvxopt import matrix, solvers


def fit_kernel_svm(K, y, C):
    n = len(y)
    solvers.options["show_progress"] = False
    result = solvers.qp(
        matrix(np.outer(y, y) * K),
        matrix(np.ones(n) * -1),
        matrix(np.r_[-np.eye(n), np.eye(n)]),
        matrix(np.r_[np.zeros(n), np.ones(n) * C]),
        matrix(y, (1, n)),
        matrix(0.0),
    )
    alpha = np.ravel(result["x"])

    on_margin = (alpha > 1e-3 * C) & (alpha < 0.999 * C)
    ind = np.arange(n)[on_margin]
    if len(ind) == 0:
        r = y - K @ (alpha * y)
        lower = (alpha < C / 2) == (y > 0)
        return alpha, (r[lower].max() + r[~lower].min()) / 2
    b = 0
    for k in ind:
        b += y[k]
        b -= np.sum(alpha[ind] * y[ind] * K[k, ind])
    return alpha, b / len(ind)


def decision_function(K_new, y, alpha, b):
    return np.dot(K_new, alpha * y) + b
