import numpy as np
import cvxopt


def _matriz(a):
    return cvxopt.matrix(np.asarray(a, dtype=float))


def decision_function(K_new, y, alpha, b):
    return np.asarray(K_new) @ (alpha * y) + b


def fit_kernel_svm(K, y, C):
    n = y.size
    I = np.eye(n)
    sol = cvxopt.solvers.qp(_matriz(y[:, None] * K * y), _matriz([-1] * n),
                            _matriz(np.vstack([I, -I])), _matriz([C] * n + [0] * n),
                            _matriz([y]), _matriz([0]), options={"show_progress": False})
    alpha = np.clip(np.ravel(sol["x"]), 0, C)
    f = decision_function(K, y, alpha, 0.0)
    melhor, b = np.inf, 0.0
    for candidato in y - f:
        perda = np.clip(1 - y * (f + candidato), 0, None).sum()
        if perda < melhor:
            melhor, b = perda, candidato
    return alpha, b
