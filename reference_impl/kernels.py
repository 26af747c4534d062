"""Kernels. Each takes X of shape (n, d) and Z of shape (m, d), and returns the (n, m) matrix of k(x, z)."""

import numpy as np

from reference_impl.arrays import Matrix, Vector


def linear_kernel(X: Matrix, Z: Matrix, c: float = 0.0) -> Matrix:
    """x·z + c"""
    return X @ Z.T + c


def polynomial_kernel(X: Matrix, Z: Matrix, degree: int, gamma: float, r: float) -> Matrix:
    """(γ x·z + r)^degree"""
    return (gamma * (X @ Z.T) + r) ** degree


def rbf_kernel(X: Matrix, Z: Matrix, gamma: float) -> Matrix:
    """exp(−γ‖x − z‖²), where γ = 1/(2σ²)."""
    squared_distances = (X**2).sum(axis=1)[:, None] + (Z**2).sum(axis=1) - 2 * (X @ Z.T)
    K: Matrix = np.exp(-gamma * np.maximum(squared_distances, 0.0))  # rounding can leave a distance just below zero
    return K


def is_mercer(K: Matrix) -> bool:
    """Whether the square matrix K is symmetric and has no negative eigenvalue, both to 1e-8 relative."""
    if np.abs(K - K.T).max() > 1e-8 * np.abs(K).max():
        return False
    eigenvalues = np.linalg.eigvalsh(K)
    return bool(eigenvalues.min() >= -1e-8 * np.abs(eigenvalues).max())


def rbf_features(x: Vector, n_terms: int) -> Matrix:
    """The first coordinates of the RBF kernel's feature map, for scalar inputs and γ = ½.

    Column k, from 0, is exp(−x²/2) xᵏ/√(k!). Each comes from the one before, so no factorial can overflow.
    """
    columns = [np.exp(-(x**2) / 2)]
    for k in range(1, n_terms):
        columns.append(columns[-1] * x / np.sqrt(k))
    return np.column_stack(columns)
