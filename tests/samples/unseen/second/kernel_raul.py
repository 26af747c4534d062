import numpy as np


def varre(alpha, K, y, C):
    n = len(alpha)
    for j in range(n):
        for i in np.random.choice(n, 2):
            k = K[i, i] + K[j, j] - 2 * K[i, j]
            if k < 1e-12:
                continue
            alvo = alpha[j] + y[j] * ((alpha * y) @ (K[i] - K[j]) + y[j] - y[i]) / k
            if y[i] == y[j]:
                alvo = min(max(alvo, 0, alpha[i] + alpha[j] - C), C, alpha[i] + alpha[j])
            else:
                alvo = min(max(alvo, 0, alpha[j] - alpha[i]), C, C + alpha[j] - alpha[i])
            alpha[i] += y[i] * y[j] * (alpha[j] - alvo)
            alpha[j] = alvo


def fit_kernel_svm(K, y, C):
    alpha = np.zeros(len(y))
    for bloco in range(60):
        alpha_anterior = alpha
        varre(alpha, K, y, C)
        diferenca = np.linalg.norm(alpha - alpha_anterior)
        if diferenca < 1e-8:
            break
    r = sorted(y - K @ (alpha * y))
    return alpha, r[list(y).count(1)]


def decision_function(K_new, y, alpha, b):
    return np.array([np.sum(alpha * y * linha) + b for linha in K_new])
