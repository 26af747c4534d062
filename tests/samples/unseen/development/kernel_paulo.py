import numpy as np
from scipy import optimize


def dual_negativo(a, M):
    return 0.5 * a @ M @ a - np.sum(a), M @ a - 1.0


def fit_kernel_svm(K, y, C):
    n = len(y)
    M = y * y.T * K
    restricao = optimize.LinearConstraint(y[None, :], 0, 0)
    saida = optimize.minimize(dual_negativo, np.zeros(n), args=(M,), jac=True, method="SLSQP",
                              bounds=optimize.Bounds(0, C), constraints=[restricao], options={"maxiter": 400})
    alpha = saida.x
    f = K @ (alpha * y)
    b = min(y - f, key=lambda t: np.sum(np.maximum(0, 1 - y * (f + t))))
    return alpha, b


def decision_function(K_new, y, alpha, b):
    return K_new @ (alpha * y) + b
