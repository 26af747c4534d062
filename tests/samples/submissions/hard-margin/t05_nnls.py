import numpy as np
import scipy.optimize


def fit_hard_margin(X, y):
    """The primal by SLSQP, then the multipliers from the active rows."""
    n, d = X.shape
    A = y[:, None] * np.c_[X, np.ones(n)]
    found = scipy.optimize.minimize(
        lambda p: p[:d] @ p[:d] / 2, np.zeros(d + 1), jac=lambda p: np.r_[p[:d], 0], method="SLSQP",
        constraints={"type": "ineq", "fun": lambda p: A @ p - 1, "jac": lambda p: A}, options={"maxiter": 500, "ftol": 1e-12},
    ).x
    active = A @ found < 1 + 1e-5
    alpha = np.zeros(n)
    alpha[active] = scipy.optimize.nnls(A[active].T, np.r_[found[:d], 0])[0]
    return alpha, found[:d], found[d]
