import numpy as np

PASSOS = 8000


def fit_hinge(X, y, C):
    C = C / len(y)
    w, b = np.zeros(X.shape[1]), 0.0
    melhor = (np.inf, w, b)
    for t in range(1, PASSOS + 1):
        folga = np.maximum(0, 1 - y * (X @ w + b))
        custo = w @ w / 2 + C * folga.sum()
        if custo < melhor[0]:
            melhor = (custo, w, b)
        puxa = y * (folga > 0)
        gw, gb = w - C * (puxa @ X), -C * puxa.sum()
        passo = 0.3 * 0.999**t / (np.sqrt(gw @ gw + gb * gb) + 1e-12)
        w, b = w - passo * gw, b - passo * gb
    return melhor[1], melhor[2]
