import numpy as np


class SMO:
    def __init__(self, K, y, C):
        self.K, self.y, self.C = K, y, C
        self.n = len(y)
        self.alpha = np.zeros(self.n)
        self.b = 0.0
        self.errors = -y.astype(float)

    def free(self):
        return np.flatnonzero((self.alpha > 1e-9) & (self.alpha < self.C - 1e-9))

    def take_step(self, i1, i2):
        K, y, C = self.K, self.y, self.C
        a1, a2 = self.alpha[i1], self.alpha[i2]
        s = y[i1] * y[i2]
        L, H = (max(0, a2 - a1), min(C, C + a2 - a1)) if s < 0 else (max(0, a1 + a2 - C), min(C, a1 + a2))
        eta = K[i1, i1] + K[i2, i2] - 2 * K[i1, i2]
        if H - L < 1e-12 or eta < 1e-12:
            return False
        n2 = min(H, max(L, a2 + y[i2] * (self.errors[i1] - self.errors[i2]) / eta))
        if abs(n2 - a2) < 1e-5 * (n2 + a2 + 1e-5):
            return False
        n1 = a1 + s * (a2 - n2)
        self.errors += y[i1] * (n1 - a1) * K[i1] + y[i2] * (n2 - a2) * K[i2]
        if 1e-9 < n1 < C - 1e-9:
            shift = self.errors[i1]
        elif 1e-9 < n2 < C - 1e-9:
            shift = self.errors[i2]
        else:
            shift = (self.errors[i1] + self.errors[i2]) / 2
        self.b -= shift
        self.errors -= shift
        self.alpha[i1], self.alpha[i2] = n1, n2
        return True

    def examine(self, i2):
        r = self.errors[i2] * self.y[i2]
        if not ((r < -1e-3 and self.alpha[i2] < self.C - 1e-9) or (r > 1e-3 and self.alpha[i2] > 1e-9)):
            return 0
        free = self.free()
        if len(free) > 1 and self.take_step(free[np.abs(self.errors[free] - self.errors[i2]).argmax()], i2):
            return 1
        for group in (free, np.arange(self.n)):
            for i1 in np.random.permutation(group):
                if self.take_step(i1, i2):
                    return 1
        return 0

    def run(self):
        changed, examine_all = 0, True
        while changed > 0 or examine_all:
            changed = sum(self.examine(i) for i in (range(self.n) if examine_all else self.free()))
            if examine_all:
                examine_all = False
            elif changed == 0:
                examine_all = True


def fit_kernel_svm(K, y, C):
    smo = SMO(K, y, C)
    smo.run()
    g = K @ (smo.alpha * y)
    return smo.alpha, min(y - g, key=lambda b: np.maximum(0, 1 - y * (g + b)).sum())


def decision_function(K_new, y, alpha, b):
    return K_new @ (alpha * y) + b
