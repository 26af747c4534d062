import numpy as np


def project(v, y, C):
    low, high = -np.abs(v).max() - C, np.abs(v).max() + C
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if y @ np.clip(v - middle * y, 0, C) > 0 else (low, middle)
    return np.clip(v - middle * y, 0, C)


def fit_kernel_svm(K, y, C):
    Q = K * np.outer(y, y)
    alpha, step = np.zeros(len(y)), 1 / np.linalg.eigvalsh(Q)[-1]
    for _ in range(60):
        alpha = project(alpha + step * (1 - Q @ alpha), y, C)
    return alpha, np.sort(y - K @ (alpha * y))[int(np.sum(y > 0))]


def decision_function(K_new, y, alpha, b):
    return (K_new * alpha * y).sum(axis=1) + b
