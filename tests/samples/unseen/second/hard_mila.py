import numpy as np
from scipy.optimize import minimize


def fit_hard_margin(X, y):
    gram = (y[:, None] * X) @ (y[:, None] * X).T
    n = len(y)
    cons = [{"type": "eq", "fun": lambda a: np.dot(a, y), "jac": lambda a: y}]
    positive = [(0, None)] * n
    opt = minimize(lambda a: a @ gram @ a / 2 - a.sum(), np.zeros(n), jac=lambda a: gram @ a - 1,
                   method="SLSQP", bounds=positive, options={"maxiter": 1000})
    alpha = opt.x
    w = (alpha * y) @ X
    sv = alpha > 1e-4 * alpha.max()
    return alpha, w, np.mean(y[sv] - X[sv] @ w)
