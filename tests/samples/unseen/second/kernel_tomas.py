import numpy as np
import cvxopt as co


def resolve(K, y, C):
    n = y.size
    identidade = co.spmatrix(1.0, range(n), range(n))
    r = co.solvers.qp(co.matrix(np.diag(y) @ K @ np.diag(y)), co.matrix(-1.0, (n, 1)),
                      co.sparse([-identidade, identidade]), co.matrix([0.0] * n + [float(C)] * n),
                      co.matrix(y).T, co.matrix(0.0), options={"show_progress": False, "abstol": 1e-10, "reltol": 1e-10})
    return np.array(list(r["x"]))


def calcula_b(K, y, C, alpha):
    g = decision_function(K, y, alpha, 0.0)
    estimativas = []
    for i, a in enumerate(alpha):
        if 0.001 * C < a < 0.999 * C:
            estimativas.append(1 - y[i] * g[i])
    if estimativas:
        return sum(estimativas) / len(estimativas)
    limita_abaixo = (y > 0) == (alpha < C / 2)
    return ((y - g)[limita_abaixo].max() + (y - g)[~limita_abaixo].min()) / 2


def fit_kernel_svm(K, y, C):
    alpha = resolve(K, y, C)
    return alpha, calcula_b(K, y, C, alpha)


def decision_function(K_new, y, alpha, b):
    return K_new @ (alpha * y) + b
