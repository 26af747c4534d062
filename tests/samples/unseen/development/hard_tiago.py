import numpy as np
from cvxopt import matrix
from cvxopt.solvers import qp


class MargemRigida:
    def treinar(self, X, y):
        n = X.shape[0]
        P = matrix(np.einsum("i,j,ik,jk->ij", y, y, X, X))
        solucao = qp(P, matrix(-np.ones(n)), matrix(-np.eye(n)), matrix(np.zeros(n)),
                     matrix(y, (1, n)), matrix(0.0), options={"show_progress": False})
        self.alpha = np.ravel(solucao["x"])
        self.w = X.T @ (self.alpha * y)
        suporte = np.where(self.alpha > 0)[0]
        total = 0.0
        for s in suporte:
            total += y[s] - self.w @ X[s]
        self.b = total / len(suporte)


def fit_hard_margin(X, y):
    svm = MargemRigida()
    svm.treinar(X, y)
    return svm.alpha, svm.w, svm.b
