import numpy as np
from scipy.optimize import fmin_l_bfgs_b


def fit_soft_margin(X, y, C):
    signed = X * y[:, np.newaxis]
    u = np.zeros(len(y))
    mu, rho = 0.0, 5.0

    def lagrangian(u):
        a = C * u
        w, h = a @ signed, a @ y
        value = w @ w / 2 - a.sum() + mu * h + rho * h * h / 2
        return value / C, signed @ w - 1 + (mu + rho * h) * y

    for outer in range(40):
        u = fmin_l_bfgs_b(lagrangian, u, bounds=[(0, 1)] * len(y), factr=1e3)[0]
        mu += rho * C * (u @ y)
        if abs(u @ y) < 1e-6:
            break
    w = C * u @ signed
    k = int(np.count_nonzero(y == 1))
    return C * u, w, np.sort(y - X @ w)[k - 1:k + 1].mean()
