"""Checks of Platt scaling: the sigmoid's fit, its probabilities, and out-of-fold scores."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

import reference_impl as reference
from grading.api import Case, Failure, Picture, Skip, Submission, check, expect_close, expect_minimum
from reference_impl.arrays import Vector

from ..judging.dual import OBJECTIVE_TOLERANCE
from ..judging.instances import draw_between, draw_rows, drawn_once, redraw
from ..judging.small import points
from .descent import audit_descent
from .likelihood import Likelihood, name_mistakes
from .trainer import SOURCE, Trainer


@drawn_once
def held_out_scores(rng: Generator) -> list[Case]:
    def draw(kind: str, columns: int, C: float, minority: float = 0, shift: float = 0) -> Case:
        _, w, b = reference.fit_soft_margin(*draw_rows(rng, columns), C, tol=0.01)
        X, y = draw_rows(rng, columns, rows=(90, 120), minority=minority)
        scores = X @ w + b + shift
        return Case(kind, scores=scores, y=y, _likelihood=Likelihood(scores, y))

    def overlap(case: Case) -> bool:
        """Whether the classes' scores overlap. If they do not, 0/1 targets have no optimum."""
        positive = np.sort(case.scores[case.y > 0])
        negative = np.sort(case.scores[case.y < 0])
        return bool(positive[2] < negative[-3])

    return [
        redraw(lambda: draw("ordinary", 2, C=1.0), until=overlap),
        redraw(lambda: draw("imbalanced", 2, C=0.3, minority=0.2), until=overlap),
        redraw(lambda: draw("confident", 10, C=0.1), until=overlap),
        redraw(lambda: draw("shifted", 2, C=0.1, shift=rng.choice([-1.0, 1.0])), until=overlap),
    ]


def fit(submission: Submission, case: Case) -> tuple[float, float]:
    A, B = submission.call("fit_sigmoid", case.scores, case.y, returns={"A": (), "B": ()})
    return A, B


def diagnose_fit(submission: Submission, cases: list[Case]) -> list[str]:
    named = name_mistakes([case._likelihood for case in cases], [fit(submission, case) for case in cases])
    # A swap explains the numbers exactly, whereas other labels may bring swapped ones closer by chance.
    if named != ["parameters-swapped"] and is_fixed_by_binary_labels(submission, cases):
        return ["targets-not-binary"]
    return named


def is_fixed_by_binary_labels(submission: Submission, cases: list[Case]) -> bool:
    """Whether the fit is far better with labels 0 and 1, as it is in code that takes the labels for targets."""

    def gap(case: Case, y: Vector) -> float:
        try:
            return float(case._likelihood.gap(*fit(submission, Case(case.kind, scores=case.scores, y=y))))
        except Failure:
            return float("inf")

    before, after = np.transpose([(gap(case, case.y), gap(case, (case.y + 1) / 2)) for case in cases])
    unfitted = np.array([case._likelihood.gap(0, 0) for case in cases])
    return bool((after <= unfitted / 2).all() and after.sum() <= before.sum() / 2)


def observe_fit(submission: Submission, cases: list[Case]) -> Iterator[Failure]:
    for case in cases:
        A, B = fit(submission, case)
        best_A, best_B = reference.fit_sigmoid(case.scores, case.y)
        if not case._likelihood.gap(A, B) <= OBJECTIVE_TOLERANCE:
            yield Failure(_slope_symptom(A / best_A), A=A, B=B, best_A=best_A, best_B=best_B)


def _slope_symptom(ratio: float) -> str:
    if ratio < 0:
        return "slope-reversed"
    if ratio < 0.8:
        return "too-flat"
    return "too-steep" if ratio > 1.25 else "shifted"


def small_scores(rng: Generator) -> Iterator[Case]:
    for rows in (8,) * 12 + (16,) * 8:
        y = rng.permutation(np.where(np.arange(rows) < rng.choice([3, 5]) * rows / 8, 1.0, -1.0))
        scores = np.round(2 * (0.8 * y + rng.choice([-0.5, 0.5]) + rng.normal(0, 0.9, rows))) / 2 + 0.0
        if scores[y > 0].min() < scores[y < 0].max() and scores[y > 0].mean() > scores[y < 0].mean() + 1:
            yield Case("small-scores", scores=scores, y=y, _likelihood=Likelihood(scores, y))
    scores = np.array([-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0])
    y = np.array([-1.0, -1, 1, -1, 1, 1, 1, 1])
    yield Case("small-scores", scores=scores, y=y, _likelihood=Likelihood(scores, y))


def require_within(case: Case, A: float, B: float, tolerance: float) -> None:
    found, best, is_smoothed = case._likelihood.nearest(A, B)
    message_id = "unlikely-smoothed" if is_smoothed else "unlikely-binary"
    expect_minimum(found, best, tolerance, message_id=message_id, picture=Picture("sigmoid", A=A, B=B))


@check(held_out_scores, weight=35, diagnose=diagnose_fit, observe=observe_fit, small=small_scores, audit=audit_descent)
def optimal(submission: Submission, case: Case) -> None:
    require_within(case, *fit(submission, case), OBJECTIVE_TOLERANCE)


@check(held_out_scores, weight=20, small=small_scores)
def near(submission: Submission, case: Case) -> None:
    A, B = fit(submission, case)
    # The other sign convention is a slip, and has already cost the check above.
    if not case._likelihood.gap(-A, -B) <= 0.15:
        require_within(case, A, B, 0.15)


def sigmoids(rng: Generator) -> Iterator[Case]:
    for sign in (-1, 1):
        A = sign * draw_between(rng, 1.2, 3)
        B = -sign * draw_between(rng, 0.2, 0.9)
        yield Case("sigmoid", scores=rng.uniform(-3, 3, 60).round(3), A=A, B=B)


def extremes(rng: Generator) -> list[Case]:
    scores = np.concatenate([rng.uniform(-3, 3, 20), rng.uniform(-3000, 3000, 38), [-3000, 3000]]).round(3)
    return [Case("extreme", scores=scores, A=-draw_between(rng, 1.2, 3), B=draw_between(rng, 0.2, 0.9))]


def probabilities(submission: Submission, scores: Vector, A: float, B: float) -> Vector:
    found: Vector = submission.call("probability", scores, A, B, returns=scores.shape)
    return found


def judge_probability(submission: Submission, case: Case) -> None:
    expected = reference.probability(case.scores, case.A, case.B)
    found = probabilities(submission, case.scores, case.A, case.B)
    expect_close(found, expected, "probability(…)", mistakes={"sigmoid-sign": 1 - expected})


@check(sigmoids, weight=10)
def probability(submission: Submission, case: Case) -> None:
    judge_probability(submission, case)


def moderate(case: Case) -> Case:
    return Case(case.kind, scores=np.clip(case.scores, -3, 3), A=case.A, B=case.B)


def diagnose_overflow(submission: Submission, cases: list[Case]) -> list[str]:
    judge_probability(submission, moderate(cases[0]))
    try:
        probabilities(submission, cases[0].scores, cases[0].A, cases[0].B)
    except Failure:
        return ["sigmoid-overflow"]
    return []


@check(extremes, weight=10, diagnose=diagnose_overflow)
def stable(submission: Submission, case: Case) -> None:
    try:
        judge_probability(submission, moderate(case))
    except Failure as wrong:
        raise Skip("formula-first") from wrong
    judge_probability(submission, case)


def folded(rng: Generator) -> Iterator[Case]:
    for columns, count in ((2, 3), (10, int(rng.integers(4, 7)))):
        X, y = draw_rows(rng, columns)
        folds = rng.permutation(np.arange(len(y)) % count)
        yield Case("folds", X=X, y=y, folds=folds, count=str(count), _trainer=Trainer(X, y), _code=SOURCE)


def small_folds(rng: Generator) -> Iterator[Case]:
    for _ in range(12):
        X, y = points(rng, 6)
        folds = rng.permutation(np.arange(6) % 3)
        if all(len(set(y[folds != fold])) == 2 for fold in range(3)):
            yield Case("folds", X=X, y=y, folds=folds, count="3", _trainer=Trainer(X, y), _code=SOURCE)
    yield from folded(rng)


def diagnose_training_on_the_fold(submission: Submission, cases: list[Case]) -> list[str]:
    case = cases[0]
    X, y, folds = case.X, case.y, case.folds
    train = case._trainer.fit
    in_sample = np.empty(len(y))
    for rows in (folds == fold for fold in np.unique(folds)):
        in_sample[rows] = train(X[rows], y[rows])(X[rows])
    found = submission.call("out_of_fold_scores", X, y, folds, train, returns=y.shape)
    return ["in-sample-scores"] if np.allclose(found, in_sample) else []


@check(folded, weight=25, diagnose=diagnose_training_on_the_fold, small=small_folds)
def out_of_fold(submission: Submission, case: Case) -> None:
    X, y, folds = case.X, case.y, case.folds
    train = case._trainer.fit
    expected = reference.out_of_fold_scores(X, y, folds, train)
    mistakes = {"in-sample-scores": train(X, y)(X), "fold-order": expected[np.argsort(folds, kind="stable")]}
    found = submission.call("out_of_fold_scores", X, y, folds, train, returns=y.shape)
    expect_close(found, expected, "out_of_fold_scores(…)", mistakes=mistakes)
