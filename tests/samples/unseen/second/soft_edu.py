import random


class SVMLinear:
    def __init__(self, dados, rotulos, C):
        self.x = [list(map(float, linha)) for linha in dados]
        self.y = [float(r) for r in rotulos]
        self.C = C
        self.a = [0.0 for _ in self.y]
        self.w = [0.0 for _ in self.x[0]]

    def erro(self, k):
        return sum(p * v for p, v in zip(self.w, self.x[k])) - self.y[k]

    def otimiza_par(self, i, j):
        a, y = self.a, self.y
        dist = sum((u - v) ** 2 for u, v in zip(self.x[i], self.x[j]))
        if dist == 0:
            return False
        if y[i] == y[j]:
            minimo, maximo = max(0, a[i] + a[j] - self.C), min(self.C, a[i] + a[j])
        else:
            minimo, maximo = max(0, a[j] - a[i]), min(self.C, self.C + a[j] - a[i])
        delta = sorted([minimo, a[j] + y[j] * (self.erro(i) - self.erro(j)) / dist, maximo])[1] - a[j]
        a[j] += delta
        a[i] -= y[i] * y[j] * delta
        for c in range(len(self.w)):
            self.w[c] += y[j] * delta * (self.x[j][c] - self.x[i][c])
        return abs(delta) > 1e-5

    def treina(self, max_passes=5):
        passes = 0
        while passes < max_passes:
            mudancas = 0
            for i in range(len(self.y)):
                mudancas += self.otimiza_par(i, random.randrange(len(self.y)))
            passes += 1

    def vies(self):
        return sorted(-self.erro(k) for k in range(len(self.y)))[self.y.count(1.0)]


def fit_soft_margin(X, y, C):
    svm = SVMLinear(X, y, C)
    svm.treina()
    return svm.a, svm.w, svm.vies()
