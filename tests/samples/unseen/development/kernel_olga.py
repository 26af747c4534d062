import numpy as np


def objectives(K, y, C, alpha, b):
    g = K @ (alpha * y)
    quad = 0.5 * (alpha * y) @ g
    return quad + C * np.maximum(0, 1 - y * (g + b)).sum(), alpha.sum() - quad


def fit_kernel_svm(K, y, C):
    alpha = np.zeros(len(y))
    lower, upper = np.minimum(0, C * y), np.maximum(0, C * y)
    for it in range(1, 50001):
        v = alpha * y
        grad = y - K @ v
        i = np.where(v < upper - 1e-12, grad, -np.inf).argmax()
        j = np.where(v > lower + 1e-12, grad, np.inf).argmin()
        b = (grad[i] + grad[j]) / 2
        if it % 10 == 0:
            primal, dual = objectives(K, y, C, alpha, b)
            gap = (dual - primal) / primal
            if gap < 0.005:
                break
        eta = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)
        t = max(0, min(upper[i] - v[i], v[j] - lower[j], (grad[i] - grad[j]) / eta))
        alpha[i] += y[i] * t
        alpha[j] -= y[j] * t
    return alpha, b


def decision_function(K_new, y, alpha, b):
    return K_new.dot(alpha * y) + b
