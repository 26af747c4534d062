import numpy as np


class Solver:
    def __init__(self, K, y, C):
        self.K, self.y, self.C = K, y, C
        self.alpha = np.zeros(len(y))

    def extremos(self):
        F = self.K @ (self.alpha * self.y) - self.y
        cima = np.where(self.y > 0, self.C - self.alpha, self.alpha)
        baixo = self.C - cima
        i = np.argmin(np.where(cima > 1e-10, F, np.inf))
        j = np.argmax(np.where(baixo > 1e-10, F, -np.inf))
        return i, j, F, min(cima[i], baixo[j])

    def passo(self):
        i, j, F, limite = self.extremos()
        eta = max(self.K[i, i] + self.K[j, j] - 2 * self.K[i, j], 1e-12)
        t = np.clip((F[j] - F[i]) / eta, 0, limite)
        self.alpha[i] += self.y[i] * t
        self.alpha[j] -= self.y[j] * t

    def limiar(self):
        i, j, F, _ = self.extremos()
        return (F[i] + F[j]) / 2


def fit_kernel_svm(K, y, C):
    s = Solver(K, y, C)
    for _ in range(20000):
        anterior = s.alpha.copy()
        s.passo()
        if np.linalg.norm(s.alpha - anterior) < 0.05:
            break
    return s.alpha, s.limiar()


def decision_function(K_new, y, alpha, b):
    return K_new @ (alpha * y) + b
