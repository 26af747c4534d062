import numpy as np


def fit_soft_margin(X, y, C):
    # coordinate ascent on the dual, with the bias as one more weight
    Z = np.c_[X, np.ones(len(y))] * y[:, None]
    alpha, v = np.zeros(len(y)), np.zeros(Z.shape[1])
    for sweep in range(100):
        for i, z in enumerate(Z):
            new = min(max(alpha[i] + (1 - z @ v) / (z @ z), 0), C)
            v += (new - alpha[i]) * z
            alpha[i] = new
    return alpha, v[:-1], v[-1]
