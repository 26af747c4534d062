import numpy as np


def best_intercept(s, y):
    candidates = y - s
    cost = [np.maximum(0, 1 - y * (s + c)).sum() for c in candidates]
    return candidates[int(np.argmin(cost))]


def fit_soft_margin(X, y, C):
    """Projected gradient ascent on the dual."""
    Q = np.outer(y, y) * (X @ X.T)
    lr = 1.0 / np.linalg.eigvalsh(Q)[-1]
    alpha = np.zeros(len(y))
    for epoch in range(20000):
        grad = 1 - Q @ alpha
        alpha = alpha + lr * grad
        alpha = np.clip(alpha, 0, C)
    w = X.T @ (alpha * y)
    return alpha, w, best_intercept(X @ w, y)
