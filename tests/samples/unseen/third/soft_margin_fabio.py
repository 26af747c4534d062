import numpy as np
from scipy.optimize import minimize, minimize_scalar


def fit_soft_margin(X, y, C):
    n = X.shape[0]
    Z = X * y.reshape(-1, 1)

    def lagrangiano(a):
        v = Z.T @ a
        return v @ v - a.sum()

    def gradiente(a):
        return 2 * Z @ (Z.T @ a) - np.ones(n)

    restricao = {"type": "eq", "fun": lambda a: a @ y, "jac": lambda a: y}
    res = minimize(lagrangiano, np.zeros(n), jac=gradiente, method="SLSQP",
                   bounds=[(0, C)] * n, constraints=[restricao], options={"maxiter": 500})
    alpha = res.x
    w = Z.T @ alpha
    # b que minimiza a soma das folgas
    folgas = lambda b: np.maximum(0, 1 - y * (X @ w + b)).sum()
    b = minimize_scalar(folgas, bounds=(-20, 20), method="bounded").x
    return alpha, w, b
