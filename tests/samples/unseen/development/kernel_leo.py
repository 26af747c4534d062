import numpy as np


class Otimizador:
    def __init__(self, K, y, C):
        self.K, self.y, self.C = K, y, C
        self.alfas = np.zeros(len(y))
        self.cache = -y.copy()

    def atualiza_cache(self, indices):
        for k in indices:
            self.cache[k] = self.K[k] @ (self.alfas * self.y) - self.y[k]

    def escolhe_par(self):
        a, y, C = self.alfas, self.y, self.C
        cima = np.flatnonzero(((y > 0) & (a < C - 1e-10)) | ((y < 0) & (a > 1e-10)))
        baixo = np.flatnonzero(((y < 0) & (a < C - 1e-10)) | ((y > 0) & (a > 1e-10)))
        return cima[self.cache[cima].argmin()], baixo[self.cache[baixo].argmax()]

    def passo(self, i, j):
        a, y, C, K = self.alfas, self.y, self.C, self.K
        if y[i] == y[j]:
            L, H = max(0, a[i] + a[j] - C), min(C, a[i] + a[j])
        else:
            L, H = max(0, a[j] - a[i]), min(C, C + a[j] - a[i])
        eta = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-10)
        aj = min(H, max(L, a[j] + y[j] * (self.cache[i] - self.cache[j]) / eta))
        a[i] += y[i] * y[j] * (a[j] - aj)
        a[j] = aj
        self.atualiza_cache([i, j])


def fit_kernel_svm(K, y, C):
    opt = Otimizador(K, y, C)
    for _ in range(8000):
        i, j = opt.escolhe_par()
        if opt.cache[j] - opt.cache[i] < 1e-3:
            break
        opt.passo(i, j)
    return opt.alfas, -(opt.cache[i] + opt.cache[j]) / 2


def decision_function(K_new, y, alpha, b):
    return np.dot(K_new, alpha * y) + b
