import numpy as np


def fit_hinge(X, y, C):
    A = np.asmatrix(X)
    t = np.asmatrix(y).T
    w = np.asmatrix(np.zeros((A.shape[1], 1)))
    b = 0.0
    for k in range(6000):
        ativos = np.multiply(t, np.multiply(t, A * w + b) < 1)
        grad_w = -C * (A.T * ativos)
        grad_b = -C * ativos.sum()
        alfa = 3.0 / (30 + k)
        w = w - alfa * grad_w
        b = b - alfa * grad_b
    return w.A1, b
