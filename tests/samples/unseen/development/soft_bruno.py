import random

import numpy as np


class SVM:
    def __init__(self, C, tol=1e-3, max_passes=100, max_epochs=250):
        self.C = C
        self.tol = tol
        self.max_passes = max_passes
        self.max_epochs = max_epochs

    def predict(self, x):
        return np.sign(x @ self.w + self.b)

    def error(self, k):
        return self.predict(self.X[k]) - self.y[k]

    def bounds(self, i, j):
        a, C = self.alpha, self.C
        if self.y[i] != self.y[j]:
            return max(0, a[j] - a[i]), min(C, C + a[j] - a[i])
        return max(0, a[i] + a[j] - C), min(C, a[i] + a[j])

    def update(self, i, j, Ei):
        X, y, a = self.X, self.y, self.alpha
        Ej = self.error(j)
        L, H = self.bounds(i, j)
        eta = (X[i] - X[j]) @ (X[i] - X[j])
        if L >= H or eta < 1e-12:
            return 0
        new_j = min(H, max(L, a[j] + y[j] * (Ei - Ej) / eta))
        if abs(new_j - a[j]) < 1e-7:
            return 0
        a[i] += y[i] * y[j] * (a[j] - new_j)
        a[j] = new_j
        self.w = (a * y) @ X
        self.b = self.intercept()
        return 1

    def intercept(self):
        r = self.y - self.X @ self.w
        return np.mean(np.sort(r)[self.n_pos - 1:self.n_pos + 1])

    def fit(self, X, y):
        self.X, self.y = X, y
        n, d = X.shape
        self.n_pos = int((y > 0).sum())
        self.alpha, self.w, self.b = np.zeros(n), np.zeros(d), 0.0
        passes = 0
        for epoch in range(self.max_epochs):
            changed = 0
            for i in range(n):
                Ei = self.error(i)
                if (y[i] * Ei < -self.tol and self.alpha[i] < self.C) or (y[i] * Ei > self.tol and self.alpha[i] > 0):
                    j = (i + random.randint(1, n - 1)) % n
                    changed += self.update(i, j, Ei)
            passes = passes + 1 if changed == 0 else 0
            if passes == self.max_passes:
                break
        return self


def fit_soft_margin(X, y, C):
    model = SVM(C, max_epochs=1000).fit(X, y)
    return model.alpha, model.w, model.b
