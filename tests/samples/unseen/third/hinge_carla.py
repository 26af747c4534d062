import numpy as np


class LinearSVM:
    def __init__(self, C, n_iters=15000):
        self.C = C
        self.n_iters = n_iters

    def _add_intercept(self, X):
        return np.c_[X, np.ones(len(X))]

    def _gradient(self, theta, X, y):
        mask = y * X.dot(theta) < 1
        return theta - self.C * y[mask].dot(X[mask])

    def fit(self, X, y):
        X = self._add_intercept(X)
        theta = np.zeros(X.shape[1])
        for t in range(self.n_iters):
            theta -= 3.0 / (t + 30) * self._gradient(theta, X, y)
        self.coef_, self.intercept_ = theta[:-1], theta[-1]


def fit_hinge(X, y, C):
    svm = LinearSVM(C)
    svm.fit(X, y)
    return svm.coef_, svm.intercept_
