"""Support vector classifiers (Cortes and Vapnik, 1995)."""

import numpy as np

from reference_impl.arrays import Matrix, Vector
from reference_impl.smo import smo


def fit_kernel_svm(K: Matrix, y: Vector, C: float, *, tol: float = 1e-6) -> tuple[Vector, float]:
    """Maximise Σ αᵢ − ½ ΣΣ αᵢ αⱼ yᵢ yⱼ Kᵢⱼ, with 0 ≤ α ≤ C and Σ αᵢ yᵢ = 0.

    K has shape (n, n) and y shape (n,). Returns α, of shape (n,), and b. C may be infinite.
    """
    # With u = α y, the objective is y·u − ½ uᵀKu and the equality is Σ u = 0.
    u, b = smo(K, y, lower=np.where(y > 0, 0.0, -C), upper=np.where(y > 0, C, 0.0), tol=tol)
    return np.abs(u), b


def decision_function(K_new: Matrix, y: Vector, alpha: Vector, b: float) -> Vector:
    """f(x) = Σ αᵢ yᵢ k(xᵢ, x) + b, where K_new, of shape (m, n), has a row for each new x."""
    return K_new @ (alpha * y) + b


def fit_soft_margin(X: Matrix, y: Vector, C: float, *, tol: float = 1e-6) -> tuple[Vector, Vector, float]:
    """Fit a linear SVM to X, of shape (n, d), through its dual. Returns α, w = Σ αᵢ yᵢ xᵢ, and b."""
    alpha, b = fit_kernel_svm(X @ X.T, y, C, tol=tol)
    return alpha, (alpha * y) @ X, b


def fit_hard_margin(X: Matrix, y: Vector, *, tol: float = 1e-6) -> tuple[Vector, Vector, float]:
    """Minimise ½‖w‖² with every y f ≥ 1. Returns α, w and b; raises ValueError if the rows cannot be separated."""
    return fit_soft_margin(X, y, np.inf, tol=tol)


def fit_hinge(X: Matrix, y: Vector, C: float, *, tol: float = 1e-6) -> tuple[Vector, float]:
    """Minimise ½‖w‖² + C Σ max(0, 1 − y f) over w and b. The loss is summed, and b is not penalised.

    This is the soft-margin problem with its slacks eliminated, so the dual solves it.
    """
    _, w, b = fit_soft_margin(X, y, C, tol=tol)
    return w, b
