import numpy as np
from scipy.optimize import minimize


def objective(params, X, y, C):
    w, b = params[:-1], params[-1]
    xi = np.maximum(0, 1 - y * (X @ w + b))
    value = 0.5 * w @ w + C * np.sum(xi**2)
    weights = -2 * C * xi * y
    return value, np.append(w + X.T @ weights, weights.sum())


def fit_hinge(X, y, C):
    start = np.zeros(X.shape[1] + 1)
    found = minimize(objective, start, args=(X, y, C), jac=True, method="L-BFGS-B", tol=1e-12)
    return found.x[:-1], found.x[-1]
