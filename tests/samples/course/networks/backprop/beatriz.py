import numpy as np


class Camada:
    def __init__(self, W, b):
        self.W, self.b = W, b

    def frente(self, entrada):
        self.entrada = entrada
        return entrada @ self.W + self.b

    def tras(self, g):
        self.dW, self.db = self.entrada.T @ g, g.sum(axis=0)
        return g @ self.W.T


def gradients(X, y, W1, b1, w2, b2):
    oculta, saida = Camada(W1, b1), Camada(w2.reshape(-1, 1), b2)
    A = oculta.frente(X)
    p = 1 / (1 + np.exp(-saida.frente(np.tanh(A))))
    oculta.tras(saida.tras((p - y.reshape(-1, 1)) / len(y)) / np.cosh(A) ** 2)
    return oculta.dW, oculta.db, saida.dW.ravel(), saida.db[0]
