import numpy as np


def fit_ridge(X, y, lam):
    media, desvio = X.mean(0), X.std(0)
    desvio[desvio < 1e-12] = 1
    U, s, Vt = np.linalg.svd((X - media) / desvio, full_matrices=False)
    w = Vt.T @ (s / (s**2 + len(y) * lam) * (U.T @ (y - y.mean())))
    w = w / desvio  # unidades originais
    return w, y.mean() - media @ w
