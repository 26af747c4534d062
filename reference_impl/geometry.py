"""The hyperplane w·x + b = 0 and its margin."""

import numpy as np

from reference_impl.arrays import Matrix, Vector
from reference_impl.losses import hinge_loss


def signed_distance(X: Matrix, w: Vector, b: float) -> Vector:
    """(w·x + b)/‖w‖ for each row x: positive on the side that w points to."""
    return (X @ w + b) / float(np.linalg.norm(w))


def margin_width(w: Vector) -> float:
    """2/‖w‖, the distance between the planes f = −1 and f = +1."""
    return 2 / float(np.linalg.norm(w))


def slacks(X: Matrix, y: Vector, w: Vector, b: float) -> Vector:
    """The least ξ ≥ 0 with y f ≥ 1 − ξ, for each row."""
    return hinge_loss(y, X @ w + b)


def primal_objective(X: Matrix, y: Vector, w: Vector, b: float, C: float) -> float:
    """½‖w‖² + C Σ ξ. The slacks are summed, not averaged, and b is not penalised."""
    return float(w @ w / 2 + C * slacks(X, y, w, b).sum())
