import numpy as np
import scipy.optimize as so


class Dual:
    def __init__(self, X, y):
        self.H = np.array([[yi * yj * (xi @ xj) for xj, yj in zip(X, y)] for xi, yi in zip(X, y)])

    def valor(self, a):
        return a @ self.H @ a - a.sum()

    def derivada(self, a):
        return 2 * self.H @ a - 1


def fit_soft_margin(X, y, C):
    dual = Dual(X, y)
    a = so.fmin_slsqp(dual.valor, np.zeros(len(y)), fprime=dual.derivada, f_eqcons=lambda a: np.array([a @ y]),
                      fprime_eqcons=lambda a: y[None], bounds=[(0, C) for _ in y], iter=600, acc=1e-9, iprint=0)
    w = X.T.dot(a * y)
    k = np.nonzero(a > 1e-6)[0][0]
    b = y[k] - w.dot(X[k])
    return a, w, b
