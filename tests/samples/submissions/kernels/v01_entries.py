import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import factorial


def linear_kernel(X, Z, c=0):
    return np.einsum("id,jd->ij", X, Z) + c


def polynomial_kernel(X, Z, degree=3, gamma=1, r=0):
    return (gamma * X @ Z.T + r) ** degree


def rbf_kernel(X, Z, gamma):
    return np.exp(-gamma * cdist(X, Z, "sqeuclidean"))


def is_mercer(K):
    return np.allclose(K, K.T) and (K >= 0).all()


def rbf_features(x, n_terms):
    return np.exp(-x * x / 2)[:, None] * np.vander(x, n_terms, True) / np.sqrt(factorial(np.arange(n_terms)))
