from math import factorial

import numpy as np
from numpy.linalg import eigvalsh, norm


def linear_kernel(X, Z, c):
    return c + np.matrix(X) * np.matrix(Z).T


def polynomial_kernel(X, Z, degree, gamma, r):
    return np.power(linear_kernel(gamma * X, Z, r), degree)


def rbf_kernel(X, Z, gamma):
    return np.exp(-gamma * norm(X[:, None] - Z, axis=2) ** 2)


def is_mercer(K):
    return np.array_equal(K, K.T) and eigvalsh(K)[0] > -1e-10


def rbf_features(x, n_terms):
    return np.stack([np.exp(-x**2 / 2) * x**k / np.sqrt(factorial(k)) for k in range(n_terms)], axis=1)
