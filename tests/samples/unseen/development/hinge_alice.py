import numpy as np


def fit_hinge(X, y, C):
    A = y[:, None] * np.c_[X, np.ones(len(y))]
    mask = np.r_[np.ones(X.shape[1]), 0.0]
    theta, m, v = (np.zeros(A.shape[1]) for _ in range(3))
    best, best_value = theta, np.inf
    for t, lr in enumerate(np.geomspace(0.1, 1e-4, 6000), start=1):
        slack = 1 - A @ theta
        value = 0.5 * (mask * theta) @ theta + C * slack[slack > 0].sum()
        if value < best_value:
            best, best_value = theta, value
        g = mask * theta - C * ((slack > 0) @ A)
        m = 0.9 * m + 0.1 * g
        v = 0.999 * v + 0.001 * g * g
        theta = theta - lr * (m / (1 - 0.9**t)) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
    return best[:-1], best[-1]
