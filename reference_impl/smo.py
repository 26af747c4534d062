"""The quadratic programme that every support vector machine here comes down to."""

import numpy as np

from reference_impl.arrays import Matrix, Vector

MAX_STEPS = 2_000_000


def smo(K: Matrix, p: Vector, lower: Vector, upper: Vector, tol: float) -> tuple[Vector, float]:
    """Maximise p·u − ½ uᵀKu, with Σ u = 0 and lower ≤ u ≤ upper, where lower ≤ 0 ≤ upper.

    This is sequential minimal optimisation (Platt, 1998) with second-order selection of the pair (Fan, Chen and
    Lin, 2005). Each step moves an amount from u[j] to u[i], which keeps the sum at zero. It stops when no entry
    that can rise has a gradient more than `tol` above that of an entry that can fall: the KKT conditions.

    Returns u and b, the multiplier of the constraint Σ u = 0.
    """
    if not (upper > 0).any() or not (lower < 0).any():
        raise ValueError("there is nothing to optimise: C must be positive, and both classes must be present")
    u = np.zeros(len(p))
    gradient = np.array(p, dtype=float)
    # Along the move from j to i the objective is a parabola with this curvature; it is zero for equal rows.
    curvature = np.maximum(K.diagonal()[:, None] + K.diagonal() - 2 * K, 1e-12)
    root_curvature = np.sqrt(curvature)
    # Added to the gradient, these infinities keep an entry that is at its bound from being chosen.
    at_upper = np.where(u < upper, 0.0, -np.inf)
    at_lower = np.where(u > lower, 0.0, np.inf)

    for _ in range(MAX_STEPS):
        i = (gradient + at_upper).argmax()
        slope = gradient[i] - (gradient + at_lower)
        j = (slope / root_curvature[i]).argmax()  # the gain of a full step is slope² / (2 curvature)
        if slope[j] < tol and slope.max() < tol:
            break
        room_i, room_j = upper[i] - u[i], u[j] - lower[j]
        step = min(slope[j] / curvature[i, j], room_i, room_j)
        u[i] = upper[i] if step == room_i else u[i] + step  # land on a bound exactly
        u[j] = lower[j] if step == room_j else u[j] - step
        gradient -= step * (K[i] - K[j])
        at_upper[i], at_lower[i] = (0.0 if u[i] < upper[i] else -np.inf), 0.0
        at_upper[j], at_lower[j] = 0.0, (0.0 if u[j] > lower[j] else np.inf)
    else:
        raise ValueError("SMO did not converge; a hard margin needs rows that can be separated")

    # At the optimum, b equals the gradient of every free entry. With none, any b between these two will do.
    return u, float((gradient + at_upper).max() + (gradient + at_lower).min()) / 2
