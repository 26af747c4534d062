import numpy as np


class Modelo:
    def __init__(self, d):
        self.w, self.b = np.zeros(d), 0.0
        self.dw, self.db = np.zeros(d), 0.0

    def forward(self, X):
        return X @ self.w + self.b

    def backward(self, X, y, C):
        mascara = (1 - y * self.forward(X)) > 0
        self.dw += self.w - C * (X[mascara].T @ y[mascara])
        self.db += -C * y[mascara].sum()

    def step(self, lr):
        self.w -= lr * self.dw
        self.b -= lr * self.db


def fit_hinge(X, y, C):
    modelo = Modelo(X.shape[1])
    for epoca in range(10000):
        modelo.backward(X, y, C)
        modelo.step(0.1 / (1 + 0.03 * epoca))
    return modelo.w, modelo.b
