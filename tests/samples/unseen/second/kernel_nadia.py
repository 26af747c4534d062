import numpy as np

TAU = 1e-12


def fit_kernel_svm(K, y, C):
    Q = K * np.outer(y, y)
    A = np.zeros(len(y))
    G = -np.ones(len(y))
    diag = np.diag(K)
    while True:
        score = -y * G
        I_up = (y == 1) & (A < C) | (y == -1) & (A > 0)
        I_low = (y == 1) & (A > 0) | (y == -1) & (A < C)
        m, M = score[I_up].max(), score[I_low].min()
        if m - M < 1e-3:
            return A, (m + M) / 2
        i = np.flatnonzero(I_up & (score == m))[0]
        curv = np.maximum(diag[i] + diag - 2 * K[i], TAU)
        j = np.argmax(np.where(I_low & (score < m), (m - score) ** 2 / curv, -1))
        old_i, old_j = A[i], A[j]
        total = y[i] * old_i + y[j] * old_j
        A[i] = np.clip(old_i + y[i] * (m - score[j]) / curv[j], 0, C)
        A[j] = np.clip(y[j] * (total - y[i] * A[i]), 0, C)
        A[i] = y[i] * (total - y[j] * A[j])
        A[A < 1e-12] = 0
        A[A > C - 1e-12] = C
        G += Q[i] * (A[i] - old_i) + Q[j] * (A[j] - old_j)


def decision_function(K_new, y, alpha, b):
    return np.einsum("mn,n,n->m", K_new, alpha, y) + b
