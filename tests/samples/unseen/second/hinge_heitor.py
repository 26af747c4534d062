import numpy as np


def subgradiente(theta, X, y, C):
    w, b = theta[1:], theta[0]
    s = np.heaviside(1 - y * (X @ w + b), 0) * y
    return np.concatenate([[-C * s.sum()], w - C * X.T @ s])


def fit_hinge(X, y, C):
    theta = np.zeros(1 + X.shape[1])
    eta = 0.05
    for k in range(1, 15001):
        theta = theta - eta * subgradiente(theta, X, y, C)
        eta = eta / np.sqrt(k)
    return theta[1:], theta[0]
