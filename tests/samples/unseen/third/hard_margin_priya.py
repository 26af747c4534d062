import numpy as np


def fit_hard_margin(X, y):
    n, d = X.shape
    alpha = np.zeros(n)
    w = np.zeros(d)
    for it in range(100000):
        E = X @ w - y
        i = np.argmin(np.where((y == 1) | (alpha > 1e-12), E, np.inf))
        j = np.argmax(np.where((y == -1) | (alpha > 1e-12), E, -np.inf))
        b = -(E[i] + E[j]) / 2
        accuracy = np.mean(np.sign(X @ w + b) == y)
        if accuracy == 1.0 or E[j] - E[i] < 1e-4:
            break
        diff = X[i] - X[j]
        delta = (E[j] - E[i]) / diff.dot(diff)
        if y[i] == -1:
            delta = min(delta, alpha[i])
        if y[j] == 1:
            delta = min(delta, alpha[j])
        alpha[i] += delta * y[i]
        alpha[j] -= delta * y[j]
        w = w + delta * diff
    return alpha, w, b
