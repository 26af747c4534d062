import numpy as np
from scipy.special import expit


def fit_logistic(X, y, lam):
    # método de Newton, com recuo
    n, d = X.shape
    A = np.column_stack((np.ones(n), X))
    pen = np.r_[0, np.full(d, lam)]

    def custo(t):
        return np.mean(np.logaddexp(0, A @ t) - y * (A @ t)) + pen @ t**2 / 2

    t = np.zeros(d + 1)
    for _ in range(40):
        p = expit(A @ t)
        g = A.T @ (p - y) / n + pen * t
        if abs(g).max() < 1e-8:
            break
        direcao = np.linalg.solve((A.T * (p * (1 - p))) @ A / n + np.diag(pen), g)
        while custo(t - direcao) > custo(t) + 1e-12:
            direcao /= 2
        t -= direcao
    return t[1:], t[0]
