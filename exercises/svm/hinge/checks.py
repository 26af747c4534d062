"""Checks of a primal solver of the hinge loss."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from grading.api import Case, Failure, Picture, Skip, Submission, check, expect_minimum, measured
from reference_impl import primal_objective
from reference_impl.arrays import Matrix, Vector

from ..judging.difficulty import takes_steps
from ..judging.dual import OBJECTIVE_TOLERANCE, Dual
from ..judging.instances import draw_between, draw_rows, drawn_once, redraw
from ..judging.small import soft_margin_problems
from .descent import audit_descent
from .mistakes import confirmed, fit_with_penalised_bias, name_mistakes

KINKS = "kinks"  # this kind of case counts only for the optimum
KINK_SHARPNESS = 4  # C, in units of the optimum for each distinct row. More would slow subgradient methods too


def make_case(kind: str, X: Matrix, y: Vector, C: float) -> Case:
    return Case(kind, X=X, y=y, C=C, _dual=Dual.of_classifier(X @ X.T, y, C))


def on_the_kinks(rng: Generator) -> Case:
    """Return a case on which an optimiser for smooth functions stalls, while a subgradient method does not.

    Its rows are a hard margin's support vectors, repeated, so at the optimum every one is on the kink of its loss.
    """

    def separated() -> tuple[Matrix, Vector, float]:
        X, y = draw_rows(rng, 30, rows=(60, 60))
        best = Dual.of_classifier(X @ X.T, y, C=100.0).solution
        return X[best.alpha > 0], y[best.alpha > 0], best.objective

    X, y, optimum = redraw(separated, until=lambda drawn: 12 <= len(drawn[1]) <= 15 and 1 < drawn[2] < 3)
    rows = rng.permutation(60) % len(y)
    return make_case(KINKS, X[rows], y[rows], round(KINK_SHARPNESS * optimum / len(y), 2))


@drawn_once
def problems(rng: Generator) -> list[Case]:
    def imbalanced() -> Case:
        return make_case("imbalanced", *draw_rows(rng, 2, minority=0.15), draw_between(rng, 0.01, 0.03))

    def largest() -> Case:
        return make_case("largest", *draw_rows(rng, 30, rows=(100, 120)), 1.0)

    def exposes_penalised_bias(case: Case) -> bool:
        return bool(objective(case, *fit_with_penalised_bias(case.X, case.y, case.C)) > 1.05 * minimum(case))

    return [
        make_case("ordinary", *draw_rows(rng, 2), draw_between(rng, 0.2, 0.5)),
        redraw(imbalanced, until=exposes_penalised_bias),
        make_case("duplicates", *draw_rows(rng, 10, duplicates=15), draw_between(rng, 0.05, 0.2)),
        make_case("small-c", *draw_rows(rng, 30), draw_between(rng, 0.01, 0.03)),
        redraw(largest, until=lambda case: takes_steps(case._dual, 40, 70)),
        on_the_kinks(rng),
    ]


def small_problems(rng: Generator) -> list[Case]:
    return [make_case("small", X, y, min(C, 1.0)) for X, y, C in soft_margin_problems(rng)]


def fit(submission: Submission, X: Matrix, y: Vector, C: float) -> tuple[Vector, float]:
    w, b = submission.call("fit_hinge", X, y, C, returns={"w": X.shape[1:], "b": ()})
    return w, b


def solve(submission: Submission, case: Case) -> tuple[Vector, float]:
    return fit(submission, case.X, case.y, case.C)


def objective(case: Case, w: Vector, b: float) -> float:
    return primal_objective(case.X, case.y, w, b, case.C)


def minimum(case: Case) -> float:
    return float(case._dual.solution.objective)


def require_within(submission: Submission, case: Case, tolerance: float) -> None:
    w, b = solve(submission, case)
    picture = Picture("boundary", w=w, b=b)
    expect_minimum(objective(case, w, b), minimum(case), tolerance, message_id="above-minimum", picture=picture)


def diagnose(submission: Submission, cases: list[Case]) -> list[str]:
    cases = [case for case in cases if case.kind != KINKS]  # inexact solvers are far from any optimum there
    suspected = name_mistakes(cases, [solve(submission, case) for case in cases])
    return confirmed(suspected, partial(fit, submission), cases)


def _weights_symptom(angle: float, length_ratio: float) -> str:
    if angle > 15:
        return "w-turned"
    if length_ratio > 1.1:
        return "w-too-long"
    return "w-too-short" if length_ratio < 0.9 else "w-close"


def observe(submission: Submission, cases: list[Case]) -> Iterator[Failure]:
    """Yield how the student's w differs from the optimal one, on each failing case."""
    for case in cases:
        w, b = solve(submission, case)
        best = case._dual.solution
        best_w = (best.alpha * case.y) @ case.X
        if not w.any():
            yield Failure("w-all-zero")
        elif objective(case, w, b) > (1 + OBJECTIVE_TOLERANCE) * minimum(case) and np.linalg.norm(best_w) > 0.01:
            ratio = np.linalg.norm(w) / np.linalg.norm(best_w)
            angle = np.degrees(np.arccos(np.clip(w @ best_w / np.linalg.norm(w) / np.linalg.norm(best_w), -1, 1)))
            if np.isfinite(ratio):
                kind = _weights_symptom(angle, float(ratio))
                yield Failure(kind, ratio=ratio, angle=round(float(angle), 1), b=b, best=best.b)


@check(problems, weight=50, diagnose=diagnose, observe=observe, small=small_problems, audit=audit_descent)
def optimal(submission: Submission, case: Case) -> None:
    require_within(submission, case, OBJECTIVE_TOLERANCE)


@check(problems, weight=25, small=small_problems)
def near(submission: Submission, case: Case) -> None:
    if case.kind != KINKS:
        require_within(submission, case, 0.5)


@check(problems, weight=25, small=small_problems)
def bias(submission: Submission, case: Case) -> None:
    if case.kind == KINKS:
        return
    w, b = solve(submission, case)
    best_b = min(case.y - case.X @ w, key=lambda b: objective(case, w, b))  # the best b puts some row on the margin
    if not objective(case, w, best_b) <= 2 * minimum(case):
        raise Skip("too-far")
    cost = (objective(case, w, b) - objective(case, w, best_b)) / minimum(case)
    if not cost <= OBJECTIVE_TOLERANCE:
        raise Failure("wrong-bias", picture=Picture("boundary", w=w, b=b), b=b, best=best_b, percent=100 * cost)
    measured("measured-bias", b=b, best=best_b)
