import numpy as np


class Classifier:
    def fit(self, X, y, lam):
        n, d = X.shape
        self.w, self.b = np.zeros(d), 0.0
        vw, vb = np.zeros(d), 0.0
        lr = 1 / ((np.sum(X**2) / n + 1) / 4 + lam)
        for _ in range(3000):
            e = 0.5 * (1 + np.tanh((X @ self.w + self.b) / 2)) - y
            # momentum
            vw = 0.9 * vw - lr * (e @ X / n + lam * self.w)
            vb = 0.9 * vb - lr * e.mean()
            self.w, self.b = self.w + vw, self.b + vb


def fit_logistic(X, y, lam):
    clf = Classifier()
    clf.fit(X, y, lam)
    return clf.w, clf.b
