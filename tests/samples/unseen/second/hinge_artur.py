import numpy as np


class Classificador:
    def __init__(self, C, iteracoes=20000):
        self.C, self.iteracoes = C, iteracoes

    def ajustar(self, X, y):
        w, b = np.zeros(X.shape[1]), 0.0
        cauda = []
        for t in range(self.iteracoes):
            forca = self.C * np.where(y * (X.dot(w) + b) < 1, y, 0)
            eta = 4 / (t + 100)
            w = (1 - eta) * w + eta * forca.dot(X)
            b = b + eta * forca.sum()
            if 4 * t >= 3 * self.iteracoes:
                cauda.append((w, b))
        ws, bs = zip(*cauda)
        return np.mean(ws, axis=0), np.mean(bs)


def fit_hinge(X, y, C):
    return Classificador(C).ajustar(X, y)
