import numpy as np


def tanh_prime(a):
    return 1 - np.tanh(a) ** 2


def gradients(X, y, W1, b1, w2, b2):
    hidden = np.tanh(X.dot(W1) + b1)
    out = 1 / (1 + np.exp(-hidden.dot(w2) - b2))
    d_out = (out - y) / y.size
    d_hidden = np.outer(d_out, w2) * tanh_prime(hidden)
    return X.T.dot(d_hidden), d_hidden.sum(0), hidden.T.dot(d_out), d_out.sum()
