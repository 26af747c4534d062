import numpy as np
from scipy import optimize


def fit_hard_margin(X, y):
    N = len(y)
    A = X * y[:, np.newaxis]
    Q = A.dot(A.T)
    r = optimize.minimize(
        lambda a: 0.5 * a.dot(Q).dot(a) - a.sum(),
        np.zeros(N),
        jac=lambda a: Q.dot(a) - 1,
        bounds=[(0, None)] * N,
        constraints={"type": "eq", "fun": lambda a: a.dot(y), "jac": lambda a: y},
        method="SLSQP",
        options={"maxiter": 1000, "ftol": 1e-9},
    )
    w = A.T.dot(r.x)
    projecoes = X.dot(w)
    b = -0.5 * (projecoes[y == 1].min() + projecoes[y == -1].max())
    return r.x, w, b
