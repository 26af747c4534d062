"""The kinds of instance that every classifier meets, each chosen for the mistakes that it exposes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from grading.api import Case
from reference_impl.arrays import Matrix, Vector

from .difficulty import has_free_vector, takes_steps
from .dual import DualAnswer
from .instances import draw_between, draw_rows, redraw

# Builds an exercise's case from its kind, X, y and C.
MakeCase = Callable[[str, Matrix, Vector, float], Case]

# The least width of the interval of b, where no support vector is free. An inexact solver then finds none free either.
BIAS_INTERVAL = 0.2
LEAST_ROWS = 60
FLAT = 0.03  # a pair's curvature


def soft_margin_cases(rng: Generator, make_case: MakeCase, largest_C: float, steps: tuple[int, int]) -> list[Case]:
    """Return cases of each kind. A report shows the first that fails, so those that can be plotted come first.

    Only one kind has no free support vector. The largest takes SMO a number of `steps` in the given range.
    """

    def with_rows(case: Case, rows: NDArray[Any]) -> Case:
        X = case._for_picture.get("X", getattr(case, "X", None))  # a kernel case has X only for its picture
        return make_case(case.kind, X[rows], case.y[rows], case.C)

    def in_misleading_order(case: Case) -> Case:
        return with_rows(case, misleading_order(case._dual.solution))

    def closest_pair_first(case: Case) -> Case:
        """Start with the two closest rows of different classes, so that a pair method first meets a flat parabola."""
        pair = list(divmod(int(_curvatures(case).argmin()), len(case.y)))
        return with_rows(case, np.array([*pair, *np.delete(np.arange(len(case.y)), pair)]))

    def ordinary() -> Case:
        return make_case("ordinary", *draw_rows(rng, 2), draw_between(rng, 0.2, 0.8))

    def imbalanced() -> Case:
        return make_case("imbalanced", *draw_rows(rng, 2, minority=0.15), draw_between(rng, 0.01, 0.03))

    def no_free() -> Case:
        case = make_case("no-free", *draw_rows(rng, 2, rows=(80, 90), minority=0.25), draw_between(rng, 0.01, 0.015))
        best = case._dual.solution
        # Rows with α = 0 can go without changing the optimum.
        is_near_margin = (best.alpha == 0) & (np.abs(best.residuals - best.b) < BIAS_INTERVAL)
        return with_rows(case, np.flatnonzero(~is_near_margin))

    def duplicates() -> Case:
        return make_case("duplicates", *draw_rows(rng, 10, duplicates=15), draw_between(rng, 0.05, 0.2) * largest_C)

    def largest() -> Case:
        return make_case("largest", *draw_rows(rng, 30, rows=(100, 120)), largest_C)

    def no_free_case() -> Case:
        case = in_misleading_order(redraw(no_free, until=_has_no_free_vector))
        case._tests = "bias"
        return case

    return [
        closest_pair_first(redraw(ordinary, until=_has_free_vector_and_a_flat_pair)),
        in_misleading_order(redraw(imbalanced, until=_has_free_vectors_and_exposes_shortcuts)),
        no_free_case(),
        redraw(duplicates, until=lambda case: has_free_vector(case._dual)),
        redraw(largest, until=lambda case: takes_steps(case._dual, *steps)),
        no_free_case(),  # on just one, a solver's rounding errors may pass for a free vector
    ]


def misleading_order(best: DualAnswer) -> NDArray[Any]:
    """Return a row order that fails code which takes b from the first or the last support vector."""
    rows = len(best.alpha) // (1 if best.dual.epsilon is None else 2)
    errors = (np.abs(best.residuals - best.b) * (best.alpha > 0)).reshape(-1, rows).max(axis=0)
    second, first = np.argsort(errors)[-2:]
    return np.array([first, *(row for row in range(rows) if row not in (first, second)), second])


def _curvatures(case: Case) -> Matrix:
    """Return the curvature of each pair of rows of different classes, and infinity for the others and for twins."""
    K = case._dual.K
    curvatures = K.diagonal()[:, None] + K.diagonal() - 2 * K
    return np.where((case.y[:, None] != case.y) & (curvatures > FLAT / 30), curvatures, np.inf)


def _has_free_vector_and_a_flat_pair(case: Case) -> bool:
    return bool(_curvatures(case).min() < FLAT) and has_free_vector(case._dual)


def _has_free_vectors_and_exposes_shortcuts(case: Case) -> bool:
    return has_free_vector(case._dual) and _exposes_shortcuts(case._dual.solution)


def _has_no_free_vector(case: Case) -> bool:
    best: DualAnswer = case._dual.solution
    is_wide = np.ptp(best.best_biases) >= BIAS_INTERVAL
    return len(case.y) >= LEAST_ROWS and not best.free.any() and is_wide and _exposes_shortcuts(best)


def _exposes_shortcuts(best: DualAnswer) -> bool:
    """Whether b = 0, and b averaged over all the support vectors, are both clearly wrong."""
    return best.exposes_bias(0) and best.exposes_bias(best.residuals[best.alpha > 0].mean())
