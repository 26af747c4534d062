import numpy as np


def gradients(X, y, W1, b1, w2, b2):
    por_linha = []
    for x, alvo in zip(X, y):
        h = np.tanh(x @ W1 + b1)
        erro = 1 / (1 + np.exp(-(h @ w2 + b2))) - alvo
        delta = erro * (1 - h**2)
        por_linha.append((np.outer(x, delta), delta, erro * h, erro))
    return tuple(np.mean(g, axis=0) for g in zip(*por_linha))
