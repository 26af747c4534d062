import random
import numpy as np


class KernelSVM:
    def __init__(self, C, tol=1e-3, max_passes=5):
        self.C = C
        self.tol = tol
        self.max_passes = max_passes

    def error(self, k):
        return np.dot(self.alpha * self.y, self.K[k]) + self.b - self.y[k]

    def bounds(self, i, j):
        ai, aj = self.alpha[i], self.alpha[j]
        if self.y[i] == self.y[j]:
            return max(0, ai + aj - self.C), min(self.C, ai + aj)
        return max(0, aj - ai), min(self.C, self.C + aj - ai)

    def optimise_pair(self, i, j):
        K, y = self.K, self.y
        L, H = self.bounds(i, j)
        eta = 2 * K[i, j] - K[i, i] - K[j, j]
        if L >= H or eta >= 0:
            return
        old = self.alpha[j]
        self.alpha[j] = min(H, max(L, old - y[j] * (self.error(i) - self.error(j)) / eta))
        self.alpha[i] += y[i] * y[j] * (old - self.alpha[j])
        if 1e-9 < self.alpha[i] < self.C - 1e-9:
            self.b -= self.error(i)
        elif 1e-9 < self.alpha[j] < self.C - 1e-9:
            self.b -= self.error(j)
        else:
            self.b -= (self.error(i) + self.error(j)) / 2

    def fit(self, K, y):
        self.K, self.y = K, y
        n = len(y)
        self.alpha, self.b = np.zeros(n), 0.0
        rnd = random.Random(7)
        passes = 0
        while passes < self.max_passes:
            for i in range(n):
                r = y[i] * self.error(i)
                if (r < -self.tol and self.alpha[i] < self.C) or (r > self.tol and self.alpha[i] > 0):
                    self.optimise_pair(i, (i + rnd.randrange(1, n)) % n)
            passes += 1


def fit_kernel_svm(K, y, C):
    model = KernelSVM(C)
    model.fit(K, y)
    return model.alpha, model.b


def decision_function(K_new, y, alpha, b):
    return (K_new * alpha * y).sum(axis=1) + b
