import numpy as np
from cvxopt import matrix as cvx_matrix
from cvxopt import solvers as cvx_solvers


def fit_soft_margin(X, y, C):
    rotulos = np.where(y > 0, 1, -1)
    m, _ = X.shape
    X_linha = rotulos.reshape(-1, 1) * X

    P = cvx_matrix(X_linha.dot(X_linha.T))
    q = cvx_matrix(-np.ones((m, 1)))
    G = cvx_matrix(np.vstack((np.eye(m) * -1, np.eye(m))))
    h = cvx_matrix(np.hstack((np.zeros(m), np.ones(m) * C)))
    A = cvx_matrix(rotulos.reshape(1, -1))
    zero = cvx_matrix(np.zeros(1))

    cvx_solvers.options["show_progress"] = False
    resposta = cvx_solvers.qp(P, q, G, h, A, zero)
    alphas = np.array(resposta["x"]).reshape(m)
    return alphas, alphas.dot(X_linha), resposta["y"][0]
