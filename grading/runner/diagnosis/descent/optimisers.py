"""Audit what the code tells a library's optimiser: the cost at each point, and perhaps its gradient."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grading.runner.diagnosis.descent.faults import WEIGHT, Fault, Reading, best_reading
from grading.runner.diagnosis.descent.objectives import Array, Objective
from grading.runner.diagnosis.descent.paths import LARGEST, Sizes, Steps, places
from grading.runner.diagnosis.runs import Evaluation, Run
from grading.runner.diagnosis.slicing import Program, lines_of

TOLERANCE = 1e-7
MIN_POINTS = 4  # to call a cost unlike another
MAX_GRADIENTS = 40
OTHER_COST = "optimiser-other-cost"
UNLIKE = 0.1
NEAR = 1e-3  # between the result and a point that the optimiser tried


class CostReading(NamedTuple):
    """The objective whose values the optimiser was given."""

    faults: tuple[Fault, ...]
    weight: float  # of the penalty; 1 is right
    evaluation: Evaluation  # the first
    gradient: Reading | None  # of the gradient that it was given, if it was and that fits a model
    gradient_evaluation: Evaluation | None


def read_cost(run: Run, sizes: Sizes, objectives: Sequence[Objective]) -> CostReading | None:
    """Return the objective that gives every value, if one optimiser was called and its answer is returned as it is."""
    sized = (each for each in run.evaluations if each.point.size == sum(sizes.values()))
    evaluations = [each for each in sized if (np.abs(np.r_[each.point, each.value]) < LARGEST).all()]
    costs = [each for each in evaluations if each.value.size == 1]
    slopes = [each for each in evaluations if each.value.size == each.point.size > 1]
    if not costs or len({each.call for each in costs}) > 1 or not run.results:
        return None
    returned = run.flat_results
    for order in _orders(sizes):
        points = np.array([each.point[order] for each in costs])
        if np.abs(points - returned).max(axis=1).min() > NEAR * np.abs(returned).max():
            continue
        values = np.concatenate([each.value for each in costs])
        for objective in objectives:
            weight = _weight(*objective.parts(run.case, points), values)
            if weight is not None:
                faults = (*map(Fault, objective.faults), *[Fault(WEIGHT)] * (weight != 1))
                gradient = _read_gradient(slopes, order, run, sizes, objectives)
                return CostReading(faults, weight, costs[0], gradient, next(iter(slopes), None))
        rights = (objective.cost(run.case, points) for objective in objectives if not objective.faults)
        if all(_is_unlike(right, values) for right in rights):
            return CostReading((Fault(OTHER_COST),), 1.0, costs[0], None, None)
    return None


def _orders(sizes: Sizes) -> Iterator[NDArray[np.intp]]:
    for is_reversed in (False, True):
        yield np.r_[tuple(places(sizes, is_reversed=is_reversed).values())]


def _weight(losses: Array, penalties: Array, values: Array) -> float | None:
    """Return the weight for which the values are a positive multiple of loss + weight × penalty, if there is one."""
    usable = np.isfinite(losses) & (np.abs(values) <= 10 * np.abs(values[0]))  # code may clip a huge cost
    terms = np.column_stack([losses, penalties])[usable]
    if len(np.unique(values[usable].round(4))) < 2 + penalties.any():  # one more than the factors
        return None
    factors = np.linalg.lstsq(terms, values[usable])[0]
    if factors[0] <= 0 or not np.allclose(terms @ factors, values[usable], rtol=TOLERANCE, atol=1e-9):
        return None
    weight = float(factors[1] / factors[0]) if penalties.any() else 1.0
    return 1.0 if abs(weight - 1) < 1e-4 else round(weight, 7)


def _is_unlike(right: Array, values: Array) -> bool:
    """Whether the values are far from any rising line through the right costs. A slight smoothing is not."""
    usable = np.abs(values) <= 10 * np.abs(values[0])
    if len(np.unique(right[usable].round(4))) < MIN_POINTS:
        return False
    terms = np.column_stack([values, np.ones(len(values))])[usable]
    factors = np.linalg.lstsq(terms, right[usable])[0]
    return bool(factors[0] <= 0 or (np.abs(terms @ factors - right[usable]) > UNLIKE * right[usable]).mean() > 0.5)


def _read_gradient(
    slopes: list[Evaluation], order: NDArray[np.intp], run: Run, sizes: Sizes, objectives: Sequence[Objective]
) -> Reading | None:
    """Read each gradient as the step that descent would take with it."""
    if not slopes:
        return None
    points = np.array([each.point[order] for each in slopes])
    moves = -np.array([each.value[order] for each in slopes])
    steps = Steps.of(sizes, points, moves)
    return best_reading([steps.sampled(MAX_GRADIENTS)], objectives, run.case)


def function_lines(evaluation: Evaluation, program: Program) -> list[int]:
    """Return the lines that compute what a function gave the optimiser, its last first."""
    returns = program.writers([f"{evaluation.function}()"]) or program.on_lines([evaluation.defined_on])
    return lines_of(statement for statement in program.sources(returns) if statement.reads | statement.tests)[::-1]
