import numpy as np


def fit_ridge(X, y, lam):
    n, d = X.shape
    A = np.block([[X, np.ones((n, 1))], [np.sqrt(n * lam) * np.eye(d), np.zeros((d, 1))]])
    theta = np.linalg.lstsq(A, np.append(y, np.zeros(d)))[0]
    return theta[:-1], theta[-1]
