"""The kinds of instance that every classifier meets, each chosen for the mistakes that it exposes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from grading.api import Case
from reference_impl.arrays import Matrix, Vector

from .dual import DualAnswer
from .instances import draw_between, draw_rows, redraw

# Builds an exercise's case from its kind, X, y and C.
MakeCase = Callable[[str, Matrix, Vector, float], Case]


def soft_margin_cases(rng: Generator, make_case: MakeCase, largest_C: float) -> list[Case]:
    """Return one case of each kind. A report shows the first that fails, so those that can be plotted come first."""

    def unbalanced_case(kind: str, minority: float, largest: float) -> Case:
        return make_case(kind, *draw_rows(rng, 2, minority=minority), draw_between(rng, 0.01, largest))

    ordinary = make_case("ordinary", *draw_rows(rng, 2), draw_between(rng, 0.2, 0.8))
    imbalanced = redraw(
        lambda: unbalanced_case("imbalanced", 0.15, 0.03), until=_has_free_vectors_and_exposes_shortcuts
    )
    no_free = redraw(lambda: unbalanced_case("no-free", 0.3, 0.015), until=_has_no_free_vector)
    no_free._tests = "bias"
    X = imbalanced._for_picture.get("X", getattr(imbalanced, "X", None))  # a kernel case has X only for its picture
    order = misleading_order(imbalanced._dual.solution)
    return [
        ordinary,
        make_case("imbalanced", X[order], imbalanced.y[order], imbalanced.C),
        no_free,
        make_case("duplicates", *draw_rows(rng, 10, duplicates=15), draw_between(rng, 0.05, 0.2) * largest_C),
        make_case("largest", *draw_rows(rng, 30, rows=(100, 120)), largest_C),
    ]


def misleading_order(best: DualAnswer) -> NDArray[Any]:
    """Return a row order that fails code which takes b from the first or the last support vector."""
    rows = len(best.alpha) // (1 if best.dual.epsilon is None else 2)
    errors = (np.abs(best.residuals - best.b) * (best.alpha > 0)).reshape(-1, rows).max(axis=0)
    second, first = np.argsort(errors)[-2:]
    return np.array([first, *(row for row in range(rows) if row not in (first, second)), second])


def _has_free_vectors_and_exposes_shortcuts(case: Case) -> bool:
    best: DualAnswer = case._dual.solution
    return bool(best.free.any()) and _exposes_shortcuts(best)


def _has_no_free_vector(case: Case) -> bool:
    best: DualAnswer = case._dual.solution
    return not best.free.any() and np.ptp(best.best_biases) > 0.005 and _exposes_shortcuts(best)


def _exposes_shortcuts(best: DualAnswer) -> bool:
    """Whether b = 0, and b averaged over all the support vectors, are both clearly wrong."""
    return best.exposes_bias(0) and best.exposes_bias(best.residuals[best.alpha > 0].mean())
