import numpy as np


class PlattSMO:
    """Sequential Minimal Optimization, following Platt (1998)."""

    def __init__(self, X, y, C, tol=1e-3, eps=1e-8):
        self.y, self.C, self.tol, self.eps = y, C, tol, eps
        self.n = len(y)
        self.K = X @ X.T
        self.alphas = np.zeros(self.n)
        self.b = 0.0
        self.errors = -y.astype(float)
        self.rng = np.random.RandomState(0)

    def non_bound(self):
        return np.flatnonzero((self.alphas > 1e-10) & (self.alphas < self.C - 1e-10))

    def take_step(self, i1, i2):
        if i1 == i2:
            return 0
        K, C = self.K, self.C
        p, q = self.alphas[i1], self.alphas[i2]
        y1, y2 = self.y[i1], self.y[i2]
        E1, E2 = self.errors[i1], self.errors[i2]
        if y1 != y2:
            L, H = max(0, q - p), min(C, C + q - p)
        else:
            L, H = max(0, p + q - C), min(C, p + q)
        eta = K[i1, i1] + K[i2, i2] - 2 * K[i1, i2]
        if H - L < 1e-12 or eta <= 1e-12:
            return 0
        a2 = min(H, max(L, q + y2 * (E1 - E2) / eta))
        if abs(a2 - q) < self.eps:
            return 0
        a1 = p + y1 * y2 * (q - a2)
        d1, d2 = y1 * (a1 - p), y2 * (a2 - q)
        b1 = self.b - E1 - d1 * K[i1, i1] - d2 * K[i1, i2]
        b2 = self.b - E2 - d1 * K[i1, i2] - d2 * K[i2, i2]
        if 1e-10 < a1 < C - 1e-10:
            b_new = b1
        elif 1e-10 < a2 < C - 1e-10:
            b_new = b2
        else:
            b_new = 0.5 * (b1 + b2)
        self.errors += d1 * K[i1] + d2 * K[i2] + self.b - b_new
        self.alphas[i1], self.alphas[i2] = a1, a2
        self.b = b_new
        return 1

    def examine_example(self, i2):
        r = self.errors[i2] * self.y[i2]
        a = self.alphas[i2]
        if not ((r < -self.tol and a < self.C - 1e-10) or (r > self.tol and a > 1e-10)):
            return 0
        nb = self.non_bound()
        if len(nb) > 1:
            i1 = nb[np.argmax(np.abs(self.errors[nb] - self.errors[i2]))]
            if self.take_step(i1, i2):
                return 1
        for group in (nb, np.arange(self.n)):
            for i1 in self.rng.permutation(group):
                if self.take_step(i1, i2):
                    return 1
        return 0

    def run(self, max_sweeps=200):
        examine_all = True
        for _ in range(max_sweeps):
            rows = range(self.n) if examine_all else self.non_bound()
            changed = sum(self.examine_example(i) for i in rows)
            if examine_all and changed == 0:
                break
            examine_all = changed == 0


def fit_soft_margin(X, y, C):
    smo = PlattSMO(X, y, C)
    smo.run()
    return smo.alphas, X.T @ (smo.alphas * y), smo.b
