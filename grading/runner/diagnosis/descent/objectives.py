"""An objective, right or mistaken, and its derivatives at many points at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from grading.runner.judges.checks import Case

Array = NDArray[np.float64]
AtPoints = Callable[[Case, Array], Array]  # the points are rows, each with all the parameters in the results' order

GRADIENT_STEP = 1e-6
PENALTY_STEP = 1e-4  # a penalty is mostly quadratic, and then only rounding matters
HESSIAN_STEP = 1e-3


@dataclass(frozen=True)
class Objective:
    """A cost: the sum of `losses` over the rows of the data, plus `penalty`.

    `losses` gives an array of points by rows; a cost that is known only whole has one row. `gradients` gives points by
    rows by parameters, and defaults to finite differences. `faults` says what is wrong, if anything is: ids under
    [mistakes] for another problem, or under [messages] for a wrong step.
    """

    losses: AtPoints | None = None
    penalty: AtPoints | None = None
    gradients: AtPoints | None = None
    faults: tuple[str, ...] = ()

    def parts(self, case: Case, points: Array) -> tuple[Array, Array]:
        """Return the summed loss and the penalty at each point. Without `losses`, the first is NaN."""
        loss = self.losses(case, points).sum(axis=1) if self.losses else np.full(len(points), np.nan)
        return loss, self.penalty(case, points) if self.penalty else np.zeros(len(points))

    def cost(self, case: Case, points: Array) -> Array:
        loss, penalty = self.parts(case, points)
        return loss + penalty

    def row_gradients(self, case: Case, points: Array) -> Array:
        if self.gradients:
            return self.gradients(case, points)
        if self.losses is None:
            raise ValueError("an objective needs losses or gradients")
        return _differences(self.losses, case, points, GRADIENT_STEP)

    def penalty_gradient(self, case: Case, points: Array) -> Array:
        return _differences(self.penalty, case, points, PENALTY_STEP) if self.penalty else np.zeros_like(points)

    def gradient(self, case: Case, points: Array) -> Array:
        return np.asarray(self.row_gradients(case, points).sum(axis=1) + self.penalty_gradient(case, points))

    def hessian(self, case: Case, points: Array) -> Array:
        return _differences(self.gradient, case, points, HESSIAN_STEP)


def _differences(function: AtPoints, case: Case, points: Array, step: float) -> Array:
    """Return the central differences of a function, with one more axis, last, for the parameters."""
    shifts = step * np.eye(points.shape[1])
    slopes = [(function(case, points + shift) - function(case, points - shift)) / (2 * step) for shift in shifts]
    return np.stack(slopes, axis=-1)
