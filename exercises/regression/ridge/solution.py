import numpy as np


def weights(X, y, lam):
    """Solve the normal equations of a model with no intercept."""
    n, d = X.shape
    return np.linalg.solve(X.T @ X / n + lam * np.eye(d), X.T @ y / n)


def fit_ridge(X, y, lam):
    w = weights(X - X.mean(axis=0), y - y.mean(), lam)
    b = y.mean() - X.mean(axis=0) @ w
    return w, b
