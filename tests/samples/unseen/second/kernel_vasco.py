import numpy as np


def fit_kernel_svm(K, y, C):
    """Subida por coordenadas no dual."""
    K1 = K + 1.0
    n = len(y)
    alpha = np.zeros(n)
    f = np.zeros(n)
    for ciclo in range(2000):
        maior = 0.0
        for i in range(n):
            novo = min(C, max(0.0, alpha[i] + (1 - y[i] * f[i]) / K1[i, i]))
            d = novo - alpha[i]
            if d:
                alpha[i] = novo
                f += d * y[i] * K1[i]
                maior = max(maior, abs(d))
        if maior < 1e-5 * C:
            break
    return alpha, float(alpha @ y)


def decision_function(K_new, y, alpha, b):
    return K_new @ (alpha * y) + b
