import numpy as np
from scipy.optimize import minimize


def fit_soft_margin(X, y, C):
    N = len(y)
    Q = (X * y[:, None]) @ (X * y[:, None]).T
    teto = C / N
    res = minimize(
        lambda a: 0.5 * a @ Q @ a - a.sum(),
        np.zeros(N),
        jac=lambda a: Q @ a - 1,
        bounds=[(0, teto)] * N,
        constraints={"type": "eq", "fun": lambda a: a @ y, "jac": lambda a: y},
        method="SLSQP",
        options={"maxiter": 500, "ftol": 1e-9},
    )
    alpha = res.x
    w = (alpha * y) @ X
    r = y - X @ w
    custo = [np.clip(1 - y * (X @ w + t), 0, None).sum() for t in r]
    return alpha, w, r[np.argmin(custo)]
