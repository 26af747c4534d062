import numpy as np


def decision_function(K_new, y, alpha, b):
    return (K_new * (alpha * y)).sum(axis=-1) + b


def fit_kernel_svm(K, y, C):
    n = len(y)
    alpha = np.zeros(n)
    for sweep in range(200):
        before = alpha.copy()
        for i, j in zip(range(n), np.random.permutation(n)):
            eta = 2 * K[i, j] - K[i, i] - K[j, j]
            if eta > -1e-12:
                continue
            E_i = decision_function(K[i], y, alpha, 0) - y[i]
            E_j = decision_function(K[j], y, alpha, 0) - y[j]
            a_j = alpha[j] - y[j] * (E_i - E_j) / eta
            a_i = alpha[i] + y[i] * y[j] * (alpha[j] - a_j)
            alpha[i] = min(max(a_i, 0), C)
            alpha[j] = min(max(a_j, 0), C)
        if sweep > 150 and np.allclose(alpha, before):
            break
    g = decision_function(K, y, alpha, 0)
    grid = y - g
    hinge = np.maximum(0, 1 - y * (g + grid[:, None])).sum(axis=1)
    return alpha, grid[hinge.argmin()]
