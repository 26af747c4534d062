import numpy as np


class Solver:
    def __init__(self, K, y, C):
        self.K, self.y, self.C = K, y, C
        self.a = np.zeros(len(y))

    def errors(self):
        return self.K @ (self.a * self.y) - self.y

    def second_choice(self, i, E):
        free = [k for k, a in enumerate(self.a) if 0 < a < self.C and k != i]
        if free:
            j = max(free, key=lambda k: abs(E[i] - E[k]))
            return j, E[j]

    def optimise(self, i):
        K, y, a, C = self.K, self.y, self.a, self.C
        E = self.errors()
        j, Ej = self.second_choice(i, E)
        eta = K[i, i] + K[j, j] - 2 * K[i, j]
        if eta <= 1e-12:
            return
        if y[i] == y[j]:
            L, H = max(0, a[i] + a[j] - C), min(C, a[i] + a[j])
        else:
            L, H = max(0, a[j] - a[i]), min(C, C + a[j] - a[i])
        aj = max(L, min(H, a[j] + y[j] * (E[i] - Ej) / eta))
        a[i] += y[i] * y[j] * (a[j] - aj)
        a[j] = aj


def fit_kernel_svm(K, y, C):
    solver = Solver(K, y, C)
    for t in range(300 * len(y)):
        solver.optimise(t % len(y))
    return solver.a, np.sort(-solver.errors())[(y == 1).sum()]


def decision_function(K_new, y, alpha, b):
    return K_new @ (alpha * y) + b
