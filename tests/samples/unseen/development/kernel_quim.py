import numpy as np


def select_pair(E, alpha, y, C):
    i = int(np.argmin(E))
    j = int(np.argmax(E))
    return i, j


def fit_kernel_svm(K, y, C):
    alpha = np.zeros_like(y)
    E = -y
    i, j = select_pair(E, alpha, y, C)
    while E[j] - E[i] > 1e-3:
        eta = K[i, i] + K[j, j] - 2 * K[i, j] + 1e-12
        if y[i] * y[j] < 0:
            L, H = max(0, alpha[j] - alpha[i]), min(C, C + alpha[j] - alpha[i])
        else:
            L, H = max(0, alpha[j] + alpha[i] - C), min(C, alpha[j] + alpha[i])
        change = np.clip(alpha[j] + y[j] * (E[i] - E[j]) / eta, L, H) - alpha[j]
        alpha[j] += change
        alpha[i] -= y[i] * y[j] * change
        E = K @ (alpha * y) - y
        i, j = select_pair(E, alpha, y, C)
    return alpha, -(E[i] + E[j]) / 2


def decision_function(K_new, y, alpha, b):
    return K_new @ (alpha * y) + b
