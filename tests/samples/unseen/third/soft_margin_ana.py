import random
import numpy as np


def fit_soft_margin(X, y, C):
    # SMO simplificado (notas do CS229)
    random.seed(1)
    n = len(y)
    G = X @ X.T
    alfa = np.zeros(n)
    b = 0.0
    tol = 1e-3
    passagens = 0
    voltas = 0
    while passagens < 100 and voltas < 600:
        voltas += 1
        mudou = 0
        for i in range(n):
            Ei = (alfa * y) @ G[i] + b - y[i]
            if (y[i] * Ei < -tol and alfa[i] < C) or (y[i] * Ei > tol and alfa[i] > 0):
                j = random.choice([k for k in range(n) if k != i])
                Ej = (alfa * y) @ G[j] + b - y[j]
                ai, aj = alfa[i], alfa[j]
                if y[i] == y[j]:
                    L = max(0, aj - ai)
                    H = min(C, C + aj - ai)
                else:
                    L = max(0, ai + aj - C)
                    H = min(C, ai + aj)
                eta = 2 * G[i, j] - G[i, i] - G[j, j]
                if L == H or eta >= 0:
                    continue
                novo = min(H, max(L, aj - y[j] * (Ei - Ej) / eta))
                if abs(novo - aj) < 1e-7:
                    continue
                alfa[j] = novo
                alfa[i] = ai + y[i] * y[j] * (aj - novo)
                b1 = b - Ei - y[i] * (alfa[i] - ai) * G[i, i] - y[j] * (novo - aj) * G[i, j]
                b2 = b - Ej - y[i] * (alfa[i] - ai) * G[i, j] - y[j] * (novo - aj) * G[j, j]
                if 0 < alfa[i] < C:
                    b = b1
                elif 0 < alfa[j] < C:
                    b = b2
                else:
                    b = (b1 + b2) / 2
                mudou += 1
        passagens = passagens + 1 if mudou == 0 else 0
    return alfa, (alfa * y) @ X, b
