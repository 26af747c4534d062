import numpy as np


def fit_kernel_svm(K, y, C):
    gerador = np.random.default_rng(42)
    n = K.shape[0]
    a = np.zeros(n)
    for epoca in range(150):
        for i in range(n):
            j = gerador.integers(n)
            eta = K[i, i] + K[j, j] - 2 * K[i, j]
            if eta < 1e-10:
                continue
            dif = (a * y) @ (K[i] - K[j]) - y[i] + y[j]
            if y[i] * y[j] < 0:
                L, H = max(0, a[j] - a[i]), min(C, C + a[j] - a[i])
            else:
                L, H = max(0, a[j] + a[i] - C), min(C, a[j] + a[i])
            if L >= H:
                continue
            aj = a[j] + y[j] * dif / eta
            a[i] = a[i] + y[i] * y[j] * (a[j] - aj)
            a[j] = min(max(aj, L), H)
    f = K @ (a * y)
    custos = [np.maximum(0, 1 - y * (f + c)).sum() for c in y - f]
    return a, (y - f)[np.argmin(custos)]


def decision_function(K_new, y, alpha, b):
    return K_new @ (alpha * y) + b
