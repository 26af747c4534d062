"""The gradients and the batches of rows that methods of descent may use."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from grading.runner.diagnosis.descent.objectives import Array, Objective
from grading.runner.diagnosis.descent.paths import Steps
from grading.runner.judges.checks import Case

MAX_ROWS = 8  # of which every subset is tried
# A Hessian by finite differences is mostly rounding with less curvature for each row, or farther from the origin.
LEAST_CURVATURE = 1e-2
FARTHEST = 100


@dataclass(frozen=True)
class Gradients:
    objective: Objective
    rows: Array  # steps by rows by parameters
    penalty: Array  # steps by parameters
    is_stale: bool = False  # the rows' are always those of the first point
    is_newton: bool = False  # the one row is the whole gradient, divided by the Hessian
    is_exact: NDArray[np.bool_] | bool = True  # by step


def gradients_of(steps: Steps, objective: Objective, case: Case) -> Iterator[Gradients]:
    """Yield the gradients as each kind of method would take them, plainest first."""
    rows = objective.row_gradients(case, steps.before)
    penalty = objective.penalty_gradient(case, steps.before)
    yield Gradients(objective, rows, penalty)
    if not steps.is_gradient and not np.array_equal(in_turn := _in_turn(steps, objective, case, rows), rows):
        yield Gradients(objective, in_turn, penalty)
    if not objective.faults and steps.numbers[0] == 1:
        yield Gradients(objective, np.broadcast_to(rows[0], rows.shape), penalty, is_stale=True)
    if not steps.is_wide and objective.losses and np.isfinite(hessian := objective.hessian(case, steps.before)).all():
        newton = np.linalg.pinv(hessian) @ (rows.sum(axis=1) + penalty)[..., None]
        is_curved = np.linalg.svd(hessian, compute_uv=False)[:, -1] > LEAST_CURVATURE * rows.shape[1]
        is_exact = is_curved & (np.linalg.norm(steps.before, axis=1) < FARTHEST)
        yield Gradients(objective, newton.swapaxes(1, 2), 0 * penalty, is_newton=True, is_exact=is_exact)
        if not objective.faults and steps.numbers[0] == 1 and len(newton) > 2:
            first = np.broadcast_to(newton[0], newton.shape).swapaxes(1, 2)
            yield Gradients(objective, first, 0 * penalty, is_stale=True, is_newton=True, is_exact=is_exact[0])


def _in_turn(steps: Steps, objective: Objective, case: Case, rows: Array) -> Array:
    """Return the rows' gradients, with each result's taken once the results written before it have moved."""
    points = steps.before.copy()
    rows = rows.copy()
    for moved, name in itertools.pairwise(steps.order):
        points[:, steps.blocks[moved]] += steps.moves[:, steps.blocks[moved]]
        rows[..., steps.blocks[name]] = objective.row_gradients(case, points)[..., steps.blocks[name]]
    return rows


def batch_families(steps: Steps, gradients: Gradients) -> list[Array]:
    """Return the sets of batches from which a method may choose, each as steps by batches by rows."""
    count = gradients.rows.shape[1]
    tries_all = steps.is_wide and count <= MAX_ROWS and not gradients.objective.faults
    subsets = (_subsets(count, size) for size in dict.fromkeys([count, 1, *range(2, count if tries_all else 0)]))
    families = [np.broadcast_to(batches, (len(steps.moves), *batches.shape)) for batches in subsets]
    if steps.batches.size and steps.batches.shape[2] == count:
        families.insert(2, steps.batches)
    return families


@cache
def _subsets(count: int, size: int) -> Array:
    """Return every batch of `size` rows out of `count`, as zeros and ones."""
    return np.asarray(np.eye(count)[np.array(list(itertools.combinations(range(count), size)))].sum(axis=1))
