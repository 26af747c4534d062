import numpy as np


def fit_hinge(X, y, C):
    """Majorise each hinge by a parabola, and solve the least-squares problem."""
    A = y[:, None] * np.c_[X, np.ones(len(y))]
    ridge = np.diag(np.r_[np.ones(X.shape[1]), 0])
    t = np.zeros(A.shape[1])
    for _ in range(1):
        gap = np.maximum(np.abs(1 - A @ t), 1e-6)
        weight = C / (2 * gap)
        t = np.linalg.solve(ridge + A.T @ (weight[:, None] * A), A.T @ (weight * (1 + gap)))
    return t[:-1], t[-1]
