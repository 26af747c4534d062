import numpy as np
import cvxopt


def montar_problema(X, y, C):
    n = len(y)
    P = np.outer(y, y) * np.dot(X, X.T)
    G = np.concatenate([np.diag(-np.ones(n)), np.identity(n)])
    h = np.concatenate([np.zeros(n), np.ones(n) * C / n])
    partes = (P, -np.ones(n), G, h, y.reshape(1, n), np.zeros(1))
    return [cvxopt.matrix(p) for p in partes]


def calcular_vies(X, y, w):
    proj = X @ w
    return -(proj[y == -1].max() + proj[y == 1].min()) / 2


def fit_soft_margin(X, y, C):
    solucao = cvxopt.solvers.qp(*montar_problema(X, y, C), options={"show_progress": False})
    alpha = np.array(solucao["x"]).flatten()
    w = np.sum((alpha * y)[:, None] * X, axis=0)
    b = calcular_vies(X, y, w)
    return alpha, w, b
