import itertools

import numpy as np


def passo_smo(i, j, a, y, G, C):
    eta = G[i, i] - 2 * G[i, j] + G[j, j]
    if eta <= 0:
        return False
    s = y[i] * y[j]
    soma = a[j] + s * a[i]
    L, H = (max(0, soma - C), min(C, soma)) if s > 0 else (max(0, soma), min(C, C + soma))
    anterior = a[j]
    a[j] = min(H, max(L, anterior + y[j] * ((G[i] - G[j]) @ (a * y) - y[i] + y[j]) / eta))
    a[i] += s * (anterior - a[j])
    return True


def fit_soft_margin(X, y, C):
    G = X @ X.T
    a = np.zeros(len(y))
    convergiu = False
    while not convergiu:
        convergiu = True
        for i, j in itertools.combinations(range(len(y)), 2):
            if passo_smo(i, j, a, y, G, C):
                convergiu = False
    w = (a * y) @ X
    positivos = int((y > 0).sum())
    return a, w, np.sort(y - X @ w)[positivos - 1]
