import numpy as np


class HardMarginSMO:
    def __init__(self, X, y):
        self.X, self.y = X, y
        self.alpha = np.zeros(len(y))
        self.b = 0.0

    @property
    def w(self):
        return (self.alpha * self.y) @ self.X

    def accuracy(self):
        return np.mean(np.sign(self.X @ self.w + self.b) == self.y)

    def iterate(self):
        X, y, a = self.X, self.y, self.alpha
        E = X @ self.w - y
        i = np.where((y == 1) | (a > 1e-12), E, np.inf).argmin()
        j = np.where((y == -1) | (a > 1e-12), E, -np.inf).argmax()
        L, H = (0, a[i] + a[j]) if y[i] == y[j] else (max(0, a[j] - a[i]), np.inf)
        new = np.clip(a[j] + y[j] * (E[i] - E[j]) / (np.sum((X[i] - X[j]) ** 2) + 1e-12), L, H)
        a[i] += y[i] * y[j] * (a[j] - new)
        a[j] = new
        s = X @ self.w
        self.b = -(s[y == 1].min() + s[y == -1].max()) / 2


def fit_hard_margin(X, y):
    model = HardMarginSMO(X, y)
    for _ in range(3000):
        model.iterate()
        if model.accuracy() == 1.0:
            break
    return model.alpha, model.w, model.b
