import numpy as np


def fit_hinge(X, y, C):
    Z = np.c_[X, np.ones(len(y))] * y[:, None]
    v = np.zeros(Z.shape[1])
    steps = 3000
    for t in range(steps):
        pull = np.mean(Z * (Z @ v < 1)[:, None], axis=0)
        v -= 0.02 * (1 - t / steps) * (v - C * pull)
    return v[:-1], v[-1]
