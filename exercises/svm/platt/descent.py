"""What a right step towards the likeliest sigmoid is, and the wrong ones that students take."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from grading.api import Case, Descent, Frame, Objective, Plot, Run, Shape, message
from reference_impl.arrays import Matrix, Vector
from reference_impl.platt import fit_sigmoid, sigmoid_targets

from ..judging.step_plots import classes
from .likelihood import Likelihood

Targets = Callable[[Vector], Vector]  # from the labels

CURVE_POINTS = 32
RIGHT_TARGETS = (partial(sigmoid_targets, smooth=False), partial(sigmoid_targets, smooth=True))


def _exponents(case: Case, points: Matrix) -> Matrix:
    return np.asarray(points[:, :1] * case.scores + points[:, 1:])


def _probabilities(exponents: Matrix) -> Matrix:
    return np.asarray(np.exp(-np.logaddexp(0, exponents)))


def _cross_entropy(targets: Targets, *faults: str, sign: float = 1) -> Objective:
    def losses(case: Case, points: Matrix) -> Matrix:
        z = sign * _exponents(case, points)
        return np.asarray(np.logaddexp(0, z) - (1 - targets(case.y)) * z)

    return Objective(losses, faults=faults)


def _squared_error(targets: Targets) -> Objective:
    def losses(case: Case, points: Matrix) -> Matrix:
        return np.asarray((_probabilities(_exponents(case, points)) - targets(case.y)) ** 2)

    return Objective(losses, faults=("squared-error",))


def _wrong_gradient(targets: Targets, fault: str, *, sign: float = 1, powers: tuple[int, int] = (1, 0)) -> Objective:
    """Return the gradient whose p has this sign in its exponent, and whose entries have the score to these powers."""

    def gradients(case: Case, points: Matrix) -> Matrix:
        errors = targets(case.y) - _probabilities(sign * _exponents(case, points))
        return np.asarray(errors[..., None] * case.scores[:, None] ** np.array(powers))

    return Objective(gradients=gradients, faults=(fault,))


def _wrong_objectives(targets: Targets) -> Iterator[Objective]:
    yield _cross_entropy(targets, "sigmoid-sign", sign=-1)
    yield _squared_error(targets)
    yield _wrong_gradient(targets, "gradient-other-sigmoid", sign=-1)
    yield _wrong_gradient(targets, "gradient-without-scores", powers=(0, 0))
    yield _wrong_gradient(targets, "gradient-offset-with-scores", powers=(1, 1))
    yield _wrong_gradient(targets, "gradient-swapped", powers=(0, 1))


OBJECTIVES = [
    *(_cross_entropy(targets) for targets in RIGHT_TARGETS),
    _cross_entropy(np.asarray, "targets-not-binary"),
    *(objective for targets in RIGHT_TARGETS for objective in _wrong_objectives(targets)),
    _cross_entropy(np.asarray, "targets-not-binary", "sigmoid-sign", sign=-1),
]


def _with_own_targets(run: Run) -> Iterator[Objective]:
    """Yield the cross-entropy for each variable that has one value for each class, and may hold the targets."""
    y = run.case.y
    for values in (variable.last for variable in run.variables if variable.last.size == len(y)):
        is_known = any(np.allclose(values, targets(y)) for targets in (*RIGHT_TARGETS, np.asarray))
        if not is_known and np.ptp(values[y > 0]) == np.ptp(values[y < 0]) == 0:
            yield _cross_entropy(
                partial(np.interp, xp=[-1, 1], fp=[values[y < 0][0], values[y > 0][0]]), "wrong-targets"
            )


def _instances(rng: Generator) -> Iterator[Case]:
    for rows in (8, 8, 160, 160):
        y = np.resize([1.0, -1, 1, 1, -1, 1, -1, 1], rows)
        scores = (0.8 * y + 0.3 + rng.normal(0, 0.6, rows)).round(3)
        scores[:2] = -0.45, 0.65  # so that the classes overlap
        yield Case("small-scores", scores=scores, y=y, _likelihood=Likelihood(scores, y))


def _plot(case: Case) -> Plot:
    """Plot each step's sigmoid over the rows, which are at 0 and 1."""
    scores = np.linspace(case.scores.min(), case.scores.max(), CURVE_POINTS)

    def curve(A: float, B: float) -> Matrix:
        return np.column_stack([scores, _probabilities(A * scores + B)])

    best = Shape("dotted", curve(*fit_sigmoid(case.scores, case.y)), "accent", message("label-reference"))
    rows = list(classes(np.column_stack([case.scores, case.y > 0]), case.y))

    def draw(frame: Frame) -> list[Shape]:
        return [best, Shape("solid", curve(*frame.values), label=message("label-yours")), *rows]

    return Plot(message("trace-sigmoid"), (message("label-score"), message("trace-name", name="P(y = +1)")), draw)


audit_descent = Descent(lambda _case: {"A": 1, "B": 1}, OBJECTIVES, _instances, suggested=_with_own_targets, plot=_plot)
