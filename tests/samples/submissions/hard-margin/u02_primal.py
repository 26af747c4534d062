import numpy as np
from scipy.optimize import minimize, nnls


def fit_hard_margin(X, y):
    A = y[:, None] * np.c_[X, np.ones(len(y))]
    rule = {"type": "ineq", "fun": lambda t: A @ t - 1, "jac": lambda t: A}
    t = minimize(lambda t: t[:-1] @ t[:-1] / 2, np.zeros(A.shape[1]), jac=lambda t: np.r_[t[:-1], 0],
                 constraints=rule, method="SLSQP", options={"maxiter": 500, "ftol": 1e-10}).x
    active = A @ t < 1 + 1e-5
    alpha = np.zeros(len(y))
    alpha[active] = nnls(A[active].T, np.r_[t[:-1], 0])[0]
    return alpha, t[:-1], -t[-1]
