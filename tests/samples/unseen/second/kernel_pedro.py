import numpy as np


def decision_function(K_new, y, alpha, b):
    return np.asarray(K_new) @ (alpha * y) + b


def fit_kernel_svm(K, y, C):
    N = len(y)
    alpha = np.zeros(N)

    def E(k):
        return np.dot(alpha, K[:, k]) - y[k]

    def caixa(p, q):
        if y[p] != y[q]:
            return max(0, alpha[q] - alpha[p]), min(C, C + alpha[q] - alpha[p])
        return max(0, alpha[p] + alpha[q] - C), min(C, alpha[p] + alpha[q])

    gerador = np.random.default_rng(7)
    for p, q in gerador.integers(0, N, size=(30000, 2)):
        kappa = K[p, p] + K[q, q] - 2 * K[p, q]
        if kappa > 1e-10:
            U, V = caixa(p, q)
            aq = max(U, min(V, alpha[q] + y[q] * (E(p) - E(q)) / kappa))
            alpha[p], alpha[q] = alpha[p] + y[p] * y[q] * (alpha[q] - aq), aq
    sobras = np.sort(y - decision_function(K, y, alpha, 0))
    return alpha, sobras[np.sum(y > 0)]
