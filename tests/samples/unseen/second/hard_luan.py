import numpy as np
from scipy.optimize import nnls


def fit_hard_margin(X, y):
    # pontos mais próximos dos dois fechos convexos
    peso = 1e3
    A = np.vstack([(X * y[:, None]).T, peso * (y > 0), peso * (y < 0)])
    alvo = np.r_[np.zeros(X.shape[1]), peso, peso]
    u = nnls(A, alvo, maxiter=20000)[0]
    z = (u * y) @ X
    alpha = 2 * u / (z @ z)
    w = (alpha * y) @ X
    k = alpha.argmax()
    return alpha, w, y[k] - X[k] @ w
