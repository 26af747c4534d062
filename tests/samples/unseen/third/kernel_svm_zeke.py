import numpy as np


def fit_kernel_svm(K, y, C):
    n = len(y)
    alpha = np.zeros(n)
    Q = K * np.outer(y, y)
    grad = 1 - Q @ alpha
    gap = np.inf
    while gap > 1e-3:
        yg = y * grad
        can_rise = np.where(y > 0, alpha < C, alpha > 0)
        can_fall = np.where(y > 0, alpha > 0, alpha < C)
        i = np.argmax(np.where(can_rise, yg, -np.inf))
        j = np.argmin(np.where(can_fall, yg, np.inf))
        gap = abs(grad[i] * y[i]) + abs(grad[j] * y[j])
        eta = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)
        lam = min((yg[i] - yg[j]) / eta,
                  C - alpha[i] if y[i] > 0 else alpha[i],
                  alpha[j] if y[j] > 0 else C - alpha[j])
        alpha[i] += y[i] * lam
        alpha[j] -= y[j] * lam
    return alpha, (yg[i] + yg[j]) / 2


def decision_function(K_new, y, alpha, b):
    return K_new @ (alpha * y) + b
