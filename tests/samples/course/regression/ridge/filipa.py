import numpy as np


class Regressao:
    def __init__(self, lam):
        self.lam = lam

    def treinar(self, X, y):
        n, d = X.shape
        self.w, self.b = np.zeros(d), y.mean()
        passo = 0.5 / (np.linalg.norm(X, 2) ** 2 / n + 1 + self.lam)
        for _ in range(15000):
            erro = X @ self.w + self.b - y
            self.w -= passo * (2 / n * X.T @ erro + self.lam * self.w)
            self.b -= passo * 2 / n * erro.sum()
        return self


def fit_ridge(X, y, lam):
    modelo = Regressao(lam).treinar(X, y)
    return modelo.w, modelo.b
