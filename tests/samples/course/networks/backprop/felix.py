import numpy as np


def gradients(X, y, W1, b1, w2, b2):
    H = np.tanh(np.einsum("nd,dh->nh", X, W1) + b1)
    error = 1 / (1 + np.exp(-(H @ w2 + b2))) - y
    delta = np.einsum("n,h,nh->nh", error, w2, H * (1 - H))
    return np.einsum("nd,nh->dh", X, delta), delta.sum(axis=0), error @ H, error.sum()
