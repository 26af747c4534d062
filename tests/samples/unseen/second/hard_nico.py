import numpy as np


def fit_hard_margin(X, y):
    alpha = np.zeros(len(y))
    w = np.zeros(X.shape[1])
    while True:
        r = y - X @ w
        i = max(np.flatnonzero((y > 0) | (alpha > 0)), key=lambda k: r[k])
        j = min(np.flatnonzero((y < 0) | (alpha > 0)), key=lambda k: r[k])
        if r[i] - r[j] < 1e-3:
            break
        tetos = [(r[i] - r[j]) / np.sum((X[i] - X[j]) ** 2)]
        if y[i] < 0:
            tetos.append(alpha[i])
        if y[j] > 0:
            tetos.append(alpha[j])
        t = min(tetos)
        alpha[i] += t * y[i]
        alpha[j] -= t * y[j]
        w += t * (X[i] - X[j])
    projecoes = X @ w
    b = -(projecoes[y == 1].max() + projecoes[y == -1].min()) / 2
    return alpha, w, b
