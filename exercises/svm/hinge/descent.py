"""What a right step of descent on the hinge loss is, and the wrong ones that students take."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from grading.api import Case, Descent, Objective, Plot
from reference_impl.arrays import Matrix

from ..judging.dual import Dual
from ..judging.step_plots import score_plot

Rule = Callable[[Case, Matrix], Matrix]  # gives an array of points by rows


def _scores(case: Case, points: Matrix, bias: float = 1) -> Matrix:
    return np.asarray(points[:, :-1] @ case.X.T + bias * points[:, -1:])


def _slacks(case: Case, points: Matrix, bias: float = 1, margin: float = 1) -> Matrix:
    return np.asarray(np.maximum(0, margin - case.y * _scores(case, points, bias)))


def _design(case: Case, bias: float = 1) -> Matrix:
    return np.column_stack([case.X, np.full(len(case.y), bias)])


def _half_norm(_case: Case, points: Matrix, *, with_bias: bool = False) -> Matrix:
    return np.asarray((points[:, : None if with_bias else -1] ** 2).sum(axis=1) / 2)


def _objective(*faults: str, slacks: Rule = _slacks, bias: float = 1, power: int = 1) -> Objective:
    """Return the objective with these slacks to this power. A row with a slack pulls by its y·x."""

    def losses(case: Case, points: Matrix) -> Matrix:
        return np.asarray(case.C * slacks(case, points) ** power)

    def gradients(case: Case, points: Matrix) -> Matrix:
        found = slacks(case, points)
        pulls = case.C * (found > 0) * power * found ** (power - 1)
        labels = np.repeat(case.y[:, None], points.shape[1], axis=1)
        if "pull-without-labels" in faults:
            labels[:, :-1] = 1
        if "bias-pull-without-labels" in faults:
            labels[:, -1] = 1
        return np.asarray(-pulls[..., None] * labels * _design(case, bias))

    return Objective(losses, partial(_half_norm, with_bias="bias-penalised" in faults), gradients, faults)


def _on_binary_labels(case: Case, points: Matrix) -> Matrix:
    return np.asarray(case.C * _slacks(Case(case.kind, X=case.X, y=(case.y + 1) / 2), points))


def _logistic(case: Case, points: Matrix) -> Matrix:
    return np.asarray(case.C * np.logaddexp(0, -case.y * _scores(case, points)))


def _on_rescaled_rows(rescale: Callable[[Matrix], Matrix]) -> Objective:
    def losses(case: Case, points: Matrix) -> Matrix:
        return np.asarray(case.C * _slacks(Case(case.kind, X=rescale(case.X), y=case.y), points))

    return Objective(losses, _half_norm, faults=("x-rescaled",))


OBJECTIVES = [
    _objective(),
    _objective("bias-penalised"),
    _objective("squared-hinge", power=2),
    _objective("margin-at-zero", slacks=partial(_slacks, margin=1e-300)),
    _objective("margin-at-zero", slacks=partial(_slacks, margin=0)),
    _objective("margin-reversed", slacks=lambda case, points: np.maximum(0, case.y * _scores(case, points) - 1)),
    _objective("margin-without-labels", slacks=lambda case, points: np.maximum(0, 1 - _scores(case, points))),
    _objective("margin-without-bias", slacks=partial(_slacks, bias=0)),
    _objective(
        "margin-brackets",
        slacks=lambda case, points: np.maximum(0, 1 - case.y * _scores(case, points, 0) - points[:, -1:]),
    ),
    _objective("margin-from-label", slacks=lambda case, points: 1.0 - (case.y == np.sign(_scores(case, points)))),
    _objective("all-rows-pull", slacks=lambda case, points: np.ones((len(points), len(case.y)))),
    _objective("pull-without-labels"),
    _objective("bias-pull-without-labels"),
    _objective("pull-without-labels", "bias-pull-without-labels"),
    _objective("bias-sign", slacks=partial(_slacks, bias=-1), bias=-1),
    Objective(_on_binary_labels, _half_norm, faults=("labels-binary",)),
    Objective(_logistic, _half_norm, faults=("logistic-loss",)),
    _on_rescaled_rows(lambda X: (X - X.mean(axis=0)) / X.std(axis=0)),
    _on_rescaled_rows(lambda X: (X - X.min(axis=0)) / np.ptp(X, axis=0)),
    _on_rescaled_rows(lambda X: X / np.linalg.norm(X, axis=1, keepdims=True)),
    _objective("squared-hinge", "bias-penalised", power=2),
]


def _instances(rng: Generator) -> Iterator[Case]:
    """Yield rows of very unequal lengths: whatever the step size, they reach the margin at different times."""
    for rows, C in ((8, 0.7), (8, 0.4), (160, 0.3), (160, 0.15)):
        y = rng.permutation(np.where(np.arange(rows) < 3 * rows / 8, -1.0, 1.0))
        lengths = rng.permutation(np.geomspace(0.2, 12, rows))
        X = (lengths[:, None] * (rng.normal(size=(rows, 6)) + 0.3 * y[:, None])).round(3)
        yield Case("ordinary", X=X, y=y, C=C, _dual=Dual.of_classifier(X @ X.T, y, C))


def _penalty_weights(case: Case) -> dict[str, list[float]]:
    C, n = case.C, len(case.y)
    return {
        "mean-instead-of-sum": [n, 2 * n],
        "half-missing": [2],
        "c-inverted": [factor * C * C for factor in (1, 2, n, 2 * n)],
        "c-ignored": [C, 2 * C],
    }


def _plot(case: Case) -> Plot:
    return score_plot(case.y, lambda frame: _scores(case, frame.values[None])[0])


audit_descent = Descent(
    lambda case: {"w": case.X.shape[1], "b": 1},
    OBJECTIVES,
    _instances,
    _penalty_weights,
    stall="stalls-at-kinks",
    plot=_plot,
)
