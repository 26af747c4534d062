import numpy as np

TAU = 1e-12


def select_working_set(G, y, alpha, C):
    score = -y * G
    I_up = ((y == 1) & (alpha < C - TAU)) | ((y == -1) & (alpha > TAU))
    I_low = ((y == -1) & (alpha < C - TAU)) | ((y == 1) & (alpha > TAU))
    i = int(np.argmax(np.where(I_up, score, -np.inf)))
    j = int(np.argmin(np.where(I_low, score, np.inf)))
    return i, j, score[i], score[j]


def fit_kernel_svm(K, y, C):
    alpha = np.zeros_like(y)
    G = -np.ones_like(y)
    for _ in range(10000):
        i, j, m, M = select_working_set(G, y, alpha, C)
        if m - M < 1e-3:
            break
        quad = max(K[i, i] + K[j, j] - 2 * K[i, j], TAU)
        cap_i = C - alpha[i] if y[i] == 1 else alpha[i]
        cap_j = alpha[j] if y[j] == 1 else C - alpha[j]
        t = min((m - M) / quad, cap_i, cap_j)
        delta_i, delta_j = y[i] * t, -y[j] * t
        alpha[i] += delta_i
        alpha[j] += delta_j
        G += K[:, i] * delta_i + K[:, j] * delta_j
    return alpha, (m + M) / 2


def decision_function(K_new, y, alpha, b):
    return K_new @ (y * alpha) + b
