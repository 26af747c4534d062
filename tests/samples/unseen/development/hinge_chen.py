import numpy as np


class LinearSVM:
    def __init__(self, C, epochs=10000):
        self.C = C
        self.epochs = epochs

    def fit(self, X, y):
        Xb = np.hstack([X, np.ones((len(X), 1))])
        self.coef = np.zeros(Xb.shape[1])
        for epoch in range(self.epochs):
            inside = y * Xb.dot(self.coef) < 1
            grad = self.coef - self.C * y[inside].dot(Xb[inside])
            self.coef -= 3.0 / (epoch + 30) * grad
        return self


def fit_hinge(X, y, C):
    coef = LinearSVM(C).fit(X, y).coef
    return coef[:-1], coef[-1]
