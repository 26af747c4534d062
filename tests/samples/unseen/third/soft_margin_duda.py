import numpy as np

MAX_EPOCAS = 25
TOLERANCIA = 1e-4


def escolher_par(r, alfa, y, C):
    sobe = np.where(((y > 0) & (alfa < C - 1e-12)) | ((y < 0) & (alfa > 1e-12)))[0]
    desce = np.where(((y < 0) & (alfa < C - 1e-12)) | ((y > 0) & (alfa > 1e-12)))[0]
    return sobe[np.argmax(r[sobe])], desce[np.argmin(r[desce])]


def fit_soft_margin(X, y, C):
    alfa = np.zeros(len(y))
    w = np.zeros(X.shape[1])
    for epoca in range(MAX_EPOCAS):
        r = y - X @ w
        i, j = escolher_par(r, alfa, y, C)
        if r[i] - r[j] < TOLERANCIA:
            break
        d = X[i] - X[j]
        folga_i = C - alfa[i] if y[i] > 0 else alfa[i]
        folga_j = alfa[j] if y[j] > 0 else C - alfa[j]
        passo = min((r[i] - r[j]) / max(d @ d, 1e-12), folga_i, folga_j)
        alfa[i] += y[i] * passo
        alfa[j] -= y[j] * passo
        w += passo * d
    r = y - X @ w
    i, j = escolher_par(r, alfa, y, C)
    return alfa, w, (r[i] + r[j]) / 2
