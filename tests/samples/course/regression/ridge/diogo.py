import numpy as np


def fit_ridge(X, y, lam):
    n, d = X.shape
    Xc = X - X.mean(axis=0)
    b = y.mean()
    pesos = np.linalg.inv(Xc.T @ Xc / n + lam * np.identity(d)) @ (Xc.T @ (y - b) / n)
    return pesos, b
