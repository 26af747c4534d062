import numpy as np


def pior_par(K, y, alpha, C):
    r = y - K @ (alpha * y)
    ordem = np.argsort(r)
    j = next(k for k in ordem if (alpha[k] > 1e-10 if y[k] == 1 else alpha[k] < C - 1e-10))
    i = next(k for k in ordem[::-1] if (alpha[k] < C - 1e-10 if y[k] == 1 else alpha[k] > 1e-10))
    return i, j, r[i], r[j]


def avanca(K, y, alpha, C, i, j, violacao):
    direcao = np.zeros(len(y))
    direcao[i], direcao[j] = y[i], -y[j]
    limite = min(C - alpha[k] if direcao[k] > 0 else alpha[k] for k in (i, j))
    t = min(limite, violacao / max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12))
    alpha = alpha + t * direcao


def fit_kernel_svm(K, y, C):
    alpha = np.zeros(len(y))
    while True:
        i, j, alto, baixo = pior_par(K, y, alpha, C)
        if alto - baixo < 1e-3:
            return alpha, (alto + baixo) / 2
        avanca(K, y, alpha, C, i, j, alto - baixo)


def decision_function(K_new, y, alpha, b):
    return K_new @ (alpha * y) + b
