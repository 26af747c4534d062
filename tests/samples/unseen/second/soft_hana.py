import numpy as np
import cvxopt
from sklearn.preprocessing import MinMaxScaler


def preprocess(X):
    return MinMaxScaler().fit_transform(X)


def build_qp(X, y, C):
    n = len(X)
    eye = np.eye(n)
    parts = {
        "P": (X @ X.T) * y * y[:, None],
        "q": np.full(n, -1.0),
        "G": np.vstack((eye, -eye)),
        "h": np.repeat([float(C), 0.0], n),
        "A": np.atleast_2d(y),
        "b": np.zeros(1),
    }
    return {name: cvxopt.matrix(value) for name, value in parts.items()}


def fit_soft_margin(X, y, C):
    X = preprocess(X)
    solution = cvxopt.solvers.qp(**build_qp(X, y, C), options={"show_progress": False})
    alpha = np.squeeze(solution["x"])
    return alpha, np.sum((alpha * y)[:, None] * X, axis=0), solution["y"][0]
