import numpy as np
from scipy import optimize


def cost(params, X, y, lam):
    b, w = params[0], params[1:]
    return np.mean((X @ w + b - y) ** 2) + lam * np.linalg.norm(w)


def fit_ridge(X, y, lam):
    result = optimize.minimize(cost, np.full(X.shape[1] + 1, 0.1), args=(X, y, lam), method="L-BFGS-B")
    return result.x[1:], result.x[0]
