import numpy as np
from cvxopt import matrix, solvers


def fit_kernel_svm(K, y, C):
    n = K.shape[0]
    solvers.options.update(show_progress=False, abstol=1e-11, reltol=1e-11)
    sol = solvers.qp(
        matrix(np.outer(y, y) * K),
        matrix(-np.ones(n)),
        matrix(np.concatenate([-np.identity(n), np.identity(n)])),
        matrix(np.concatenate([np.zeros(n), C * np.ones(n)])),
        matrix(y[None, :]),
        matrix(0.0),
    )
    alpha = np.ravel(sol["x"])
    livres = (alpha > 1e-4 * C) & (alpha < C * (1 - 1e-4))
    if livres.any():
        K_sv = K[np.ix_(livres, livres)]
        b = np.mean(y[livres] - K_sv @ (alpha[livres] * y[livres]))
    else:
        b = sol["y"][0]
    return alpha, b


def decision_function(K_new, y, alpha, b):
    return K_new @ (y * alpha) + b
