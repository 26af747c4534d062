import numpy as np


class HingeClassifier:
    def __init__(self, C, learning_rate=0.01, epochs=8000):
        self.C = C
        self.learning_rate = learning_rate
        self.epochs = epochs

    def update(self, X, y):
        coef = self.C * y * (y * (X @ self.w + self.b) < 1)
        self.w = self.w - self.learning_rate * (self.w - coef @ X)
        self.b = self.b + self.learning_rate * coef.sum()

    def fit(self, X, y):
        self.w = np.zeros(X.shape[1])
        self.b = 0.0
        for epoch in range(self.epochs):
            self.update(X, y)
            self.learning_rate = self.learning_rate / (1 + 0.01 * epoch)
        return self


def fit_hinge(X, y, C):
    model = HingeClassifier(C).fit(X, y)
    return model.w, model.b
