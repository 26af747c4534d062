import numpy as np
from cvxopt import matrix, solvers

solvers.options["show_progress"] = False


class SVM:
    def __init__(self, C=1.0):
        self.C = C

    def _solve_qp(self, X, y):
        m = X.shape[0]
        Z = y[:, None] * X
        P = matrix(Z @ Z.T)
        q = matrix(-np.ones(m))
        G = matrix(np.vstack((-np.eye(m), np.eye(m))))
        h = matrix(np.hstack((np.zeros(m), np.full(m, float(self.C)))))
        sol = solvers.qp(P, q, G, h, matrix(y.reshape(1, -1)), matrix(0.0))
        return np.ravel(sol["x"])

    def fit(self, X, y):
        self.a = self._solve_qp(X, y)
        self.w = (self.a * y) @ X
        sv = self.a > 1e-5
        self.b = 0.0
        for xs, ys in zip(X[sv], y[sv]):
            self.b += ys - np.dot(self.w, xs)
        self.b /= sv.sum()
        return self


def fit_soft_margin(X, y, C):
    clf = SVM(C).fit(X, y)
    return clf.a, clf.w, clf.b
