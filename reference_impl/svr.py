"""ε-insensitive support vector regression (Vapnik, 1995)."""

import numpy as np

from reference_impl.arrays import Matrix, Vector
from reference_impl.smo import smo


def fit_svr(K: Matrix, y: Vector, C: float, epsilon: float, *, tol: float = 1e-6) -> tuple[Vector, Vector, float]:
    """Maximise y·β − ε Σ (α + α*) − ½ βᵀKβ, with β = α − α*, Σ β = 0 and α, α* in [0, C].

    Returns α, α* and b. The prediction is Kβ + b, so α belongs to the rows above the tube.
    """
    n = len(y)
    # With u = (α, −α*), this is the classifier's programme in 2n variables.
    u, b = smo(
        np.tile(K, (2, 2)),
        np.concatenate([y - epsilon, y + epsilon]),
        lower=np.repeat([0.0, -C], n),
        upper=np.repeat([C, 0.0], n),
        tol=tol,
    )
    beta = u[:n] + u[n:]  # at ε = 0 both may be non-zero, and only their sum matters
    return np.maximum(beta, 0.0), np.maximum(-beta, 0.0), b
