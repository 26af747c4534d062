import numpy as np


class MargemRigida:
    def __init__(self, iteracoes=20000):
        self.iteracoes = iteracoes

    def _projeta(self, a, y):
        a = a - y * (a @ y) / len(y)
        return np.maximum(a, 0)

    def treinar(self, X, y):
        H = (X @ X.T) * np.outer(y, y)
        eta = 1 / np.linalg.norm(H, 2)
        a = np.zeros(len(y))
        for _ in range(self.iteracoes):
            a = self._projeta(a + eta * (1 - H @ a), y)
        self.alpha = a
        self.w = (a * y) @ X
        s = X @ self.w
        self.b = -(s[y > 0].min() + s[y < 0].max()) / 2


def fit_hard_margin(X, y):
    modelo = MargemRigida()
    modelo.treinar(X, y)
    return modelo.alpha, modelo.w, modelo.b
