import numpy as np


class Trainer:
    def __init__(self, X, y, C):
        self.K = X @ X.T
        self.y, self.C = y, C
        self.a = np.zeros(len(y))

    def residuals(self):
        return self.K @ (self.a * self.y) - self.y

    def take_step(self, i, j, E):
        a, y, K, C = self.a, self.y, self.K, self.C
        if y[i] != y[j]:
            lo, hi = max(0, a[j] - a[i]), min(C, C + a[j] - a[i])
        else:
            lo, hi = max(0, a[i] + a[j] - C), min(C, a[i] + a[j])
        eta = K[i, i] + K[j, j] - 2 * K[i, j]
        if eta < 1e-12:
            return False
        new = min(hi, max(lo, a[j] + y[j] * (E[i] - E[j]) / eta))
        a[i] += y[i] * y[j] * (a[j] - new)
        a[j] = new
        return True

    def train(self):
        rng = np.random.default_rng(3)
        n = len(self.y)
        quiet = 0
        while quiet < 100:
            changed = 0
            for i in range(n):
                if self.take_step(i, rng.integers(n), self.residuals()):
                    changed += 1
            quiet = 0 if changed else quiet + 1


def fit_soft_margin(X, y, C):
    t = Trainer(X, y, C)
    t.train()
    w = (t.a * y) @ X
    s = X @ w
    b = min(y - s, key=lambda c: np.maximum(0, 1 - y * (s + c)).sum())
    return t.a, w, b
