import numpy as np


def newton(A, y, penalties):
    """Minimise the mean cross-entropy of the scores A @ theta, where each entry of theta has its own penalty."""
    theta = np.zeros(A.shape[1])
    for _ in range(15):
        p = (1 + np.tanh(A @ theta / 2)) / 2  # the sigmoid, with no overflow
        gradient = A.T @ (p - y) / len(y) + penalties * theta
        hessian = A.T * (p * (1 - p)) @ A / len(y) + np.diag(penalties)
        theta -= np.linalg.solve(hessian, gradient)
    return theta


def penalties_for(X, lam):
    """Return the penalty of each weight, and then that of b."""
    return np.append(np.full(X.shape[1], lam), 0)


def fit_logistic(X, y, lam):
    theta = newton(np.column_stack([X, np.ones(len(X))]), y, penalties_for(X, lam))
    w, b = theta[:-1], theta[-1]
    return w, b
