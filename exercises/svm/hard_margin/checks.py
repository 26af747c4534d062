"""Checks of a hard-margin dual solver."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from grading.api import Case, Submission
from reference_impl import fit_soft_margin, signed_distance
from reference_impl.arrays import Matrix, Vector

from ..judging.difficulty import takes_steps
from ..judging.dual import Dual, DualAnswer
from ..judging.dual_checks import DualChecks, Returned
from ..judging.instances import draw_rows, drawn_once, redraw
from ..judging.small import SIZES, points

LEAST_WIDTH = 0.3


def separable(kind: str, X: Matrix, y: Vector) -> Case:
    """Remove the rows that lie on the wrong side of a soft-margin boundary, or too near it."""
    _, w, b = fit_soft_margin(X, y, C=1.0, tol=0.01)
    kept = y * signed_distance(X, w, b) >= LEAST_WIDTH / 2
    X, y = X[kept], y[kept]
    return Case(kind, X=X, y=y, _dual=Dual.of_classifier(X @ X.T, y, np.inf), _for_picture={})


def is_sizeable(case: Case) -> bool:
    return len(case.y) >= 60 and min((case.y > 0).sum(), (case.y < 0).sum()) >= 5


def exposes_bias(case: Case) -> bool:
    if not is_sizeable(case):
        return False
    best: DualAnswer = case._dual.solution
    return best.exposes_bias(0) and best.exposes_bias(best.residuals.mean())


def is_fairly_slow(case: Case) -> bool:
    return is_sizeable(case) and takes_steps(case._dual, 42, 56)


@drawn_once
def problems(rng: Generator) -> list[Case]:
    return [
        redraw(lambda: separable("ordinary", *draw_rows(rng, 2, rows=(80, 100))), until=exposes_bias),
        redraw(lambda: separable("imbalanced", *draw_rows(rng, 10, rows=(70, 90), minority=0.2)), until=is_sizeable),
        redraw(lambda: separable("duplicates", *draw_rows(rng, 10, rows=(70, 90), duplicates=15)), until=is_sizeable),
        redraw(lambda: separable("largest", *draw_rows(rng, 30, rows=(110, 120))), until=is_fairly_slow),
    ]


def small_problems(rng: Generator) -> Iterator[Case]:
    def is_separable(drawn: tuple[Matrix, Vector]) -> bool:
        X, y = drawn
        _, w, b = fit_soft_margin(X, y, C=5.0, tol=0.01)
        return bool((y * (X @ w + b)).min() > 0.95)

    for number, rows in enumerate(SIZES):
        X, y = redraw(partial(points, rng, rows, gap=0.9, repeated=number % 5 == 4), until=is_separable)
        yield Case("small", X=X, y=y, _dual=Dual.of_classifier(X @ X.T, y, np.inf), _for_picture={})


def solve(submission: Submission, case: Case) -> Returned:
    shapes = {"alpha": case.y.shape, "w": case.X.shape[1:], "b": ()}
    results = submission.call("fit_hard_margin", case.X, case.y, returns=shapes, allow_nan=["b"])
    return dict(zip(shapes, results, strict=True))


solver = DualChecks(problems, small_problems, solve)
feasible = solver.feasible(weight=15)
optimal = solver.optimal(weight=50)
weights = solver.weights(weight=15)
bias = solver.bias(weight=20)
