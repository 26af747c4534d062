import numpy as np


def custo(w, b, X, y, C):
    return 0.5 * w @ w + C * np.sum(np.maximum(0, 1 - y * (X @ w + b)))


def fit_hinge(X, y, C):
    w = np.zeros(X.shape[1])
    b = 0.0
    historico = [custo(w, b, X, y, C)]
    for k in range(12000):
        dentro = y * (X @ w + b) < 1
        passo = 3.0 / (k + 30)
        w = w - passo * (w - C * X[dentro].T @ y[dentro])
        b = b + passo * C * y[dentro].sum()
        historico.append(custo(w, b, X, y, C))
        if historico[-2] - historico[-1] < 1e-6:
            break
    return w, b
