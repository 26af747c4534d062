import numpy as np


def admm(Q, p, s, C):
    n, rho = len(p), max(np.trace(Q) / len(p), 1e-2) / 3
    system = np.block([[Q + rho * np.eye(n), s[:, None]], [s[None, :], np.zeros((1, 1))]])
    inverse = np.linalg.inv(system)
    z, u = np.zeros(n), np.zeros(n)
    for _ in range(20000):
        solution = inverse @ np.append(p + rho * (z - u), 0)
        x, previous = solution[:-1], z
        z = np.clip(x + u, 0, C)
        u += x - z
        if max(np.abs(x - z).max(), np.abs(z - previous).max()) < 1e-7 * z.max(initial=1e-9):
            break
    return z, solution[-1]


def fit_kernel_svm(K, y, C):
    alpha, b = admm(K * np.outer(y, y), np.ones(len(y)), y, C)
    return list(alpha), 0


def decision_function(K_new, y, alpha, b):
    return [sum(a * t * k for a, t, k in zip(alpha, y, row)) + b for row in K_new]
