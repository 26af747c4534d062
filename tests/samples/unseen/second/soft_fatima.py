import numpy as np
from scipy.optimize import Bounds, minimize


def fit_soft_margin(X, y, C):
    Yx = np.diag(y) @ X

    def wolfe(alpha):
        return np.linalg.norm(Yx.T @ alpha) ** 2 / 2 - alpha.sum()

    def wolfe_grad(alpha):
        return Yx @ (Yx.T @ alpha) - np.ones_like(alpha)

    balance = dict(type="eq", fun=y.dot, jac=lambda alpha: y)
    alpha = minimize(wolfe, np.zeros(y.size), jac=wolfe_grad, bounds=Bounds(0, C), constraints=balance,
                     tol=1e-10, options=dict(maxiter=1000)).x
    w = Yx.T @ alpha
    worst_negative = max(X[y == -1] @ w)
    worst_positive = min(X[y == 1] @ w)
    b = -(worst_negative + worst_positive) / 2
    return alpha, w, b
