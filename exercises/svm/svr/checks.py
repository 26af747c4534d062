"""Checks of a support vector regression solver and its loss."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from grading.api import Case, Submission, check, expect_close
from reference_impl import epsilon_loss
from reference_impl.arrays import Matrix, Vector

from ..judging.classification import BIAS_INTERVAL, misleading_order
from ..judging.difficulty import has_free_vector, takes_steps
from ..judging.dual import Dual, DualAnswer
from ..judging.dual_checks import DualChecks, Returned
from ..judging.instances import Kernel, draw_between, draw_rbf, draw_rows, drawn_once, redraw
from ..judging.small import soft_margin_problems

WORST_RADIUS, WORST_CONCAVE_POINTS = 20, 27


def make_case(kind: str, K: Matrix, y: Vector, C: float, epsilon: float, kernel: str) -> Case:
    private: dict[str, object] = {
        "_dual": Dual.of_regression(K, y, C, epsilon),
        "_tests": "bias" if kind == "no-free" else "",
        "_for_picture": {},
    }
    return Case(kind, K=K, y=y, C=C, epsilon=epsilon, kernel=kernel, **private)


def in_misleading_order(case: Case) -> Case:
    order = misleading_order(case._dual.solution)
    return make_case(case.kind, case.K[np.ix_(order, order)], case.y[order], case.C, case.epsilon, case.kernel)


@drawn_once
def problems(rng: Generator) -> list[Case]:
    def draw_case(kind: str, target: int, kernel: Kernel, C: float, epsilon: float, duplicates: int = 0) -> Case:
        rows = draw_rows(rng, 30, duplicates=duplicates)[0]
        return make_case(kind, kernel.gram(rows[:, :10]), rows[:, target], C, epsilon, kernel.formula(10))

    quadratic = Kernel("quadratic")
    smooth = Kernel("rbf", 0.005)

    def no_tube() -> Case:
        return draw_case("no-tube", WORST_CONCAVE_POINTS, Kernel(), draw_between(rng, 0.1, 0.3), 0.0)

    def no_free() -> Case:
        """Draw a case whose targets are shifted, so that a b of 0 is far off."""
        case = draw_case("no-free", WORST_RADIUS, smooth, 0.1, draw_between(rng, 0.2, 0.4))
        y = targets_clear_of_the_edges(case) + rng.choice([-1.0, 1.0])
        return make_case(case.kind, case.K, y, case.C, case.epsilon, case.kernel)

    def duplicates() -> Case:
        C = draw_between(rng, 0.1, 0.5)
        return draw_case("duplicates", WORST_RADIUS, quadratic, C, draw_between(rng, 0.05, 0.2), 15)

    def largest() -> Case:
        return draw_case("largest", WORST_CONCAVE_POINTS, draw_rbf(rng, 10), 10.0, draw_between(rng, 0.05, 0.2))

    return [
        redraw(lambda: draw_case("wide-tube", WORST_RADIUS, draw_rbf(rng, 10), 1.0, 0.5), until=exposes_bias),
        redraw(no_tube, until=lambda case: has_free_vector(case._dual)),
        in_misleading_order(redraw(no_free, until=has_no_free)),
        redraw(duplicates, until=lambda case: has_free_vector(case._dual)),
        redraw(largest, until=lambda case: takes_steps(case._dual, 95, 130)),
    ]


def targets_clear_of_the_edges(case: Case) -> Vector:
    """Move the support vectors' targets out from the tube, and the others' into it. The optimal α stays the same."""
    best: DualAnswer = case._dual.solution
    u = np.subtract(*best.alpha.reshape(2, -1))
    f = case.K @ u + best.b
    gap = 0.6 * BIAS_INTERVAL  # on each side of an edge
    inside = np.clip(case.y, f - case.epsilon + gap, f + case.epsilon - gap)
    return np.where(u == 0, inside, case.y + gap * np.sign(u))


def exposes_bias(case: Case) -> bool:
    """Whether b = 0, and b from the free vectors with ε left out, are both clearly wrong."""
    best: DualAnswer = case._dual.solution
    without_epsilon = (best.residuals + case.epsilon * best.dual.signs)[best.free]
    return has_free_vector(best.dual) and best.exposes_bias(without_epsilon.mean()) and best.exposes_bias(0)


def has_no_free(case: Case) -> bool:
    best: DualAnswer = case._dual.solution
    return not best.free.any() and bool(np.ptp(best.best_biases) >= BIAS_INTERVAL) and best.exposes_bias(0)


def small_problems(rng: Generator) -> Iterator[Case]:
    for number, (X, _classes, C) in enumerate(soft_margin_problems(rng)):
        K = X @ X.T
        epsilon = (0.25, 0.5, 0.1)[number % 3]
        y = np.round(X @ rng.choice([-0.5, 0.5], 2) + rng.choice([-1, 1]) + rng.normal(0, 0.6, len(X)), 1) + 0.0
        if np.ptp(y) > 2 * epsilon + 0.05:  # or else a flat tube holds every row, and the optimum is 0
            dual = Dual.of_regression(K, y, C, epsilon)
            yield Case("small", K=K, y=y, C=C, epsilon=epsilon, _dual=dual, _for_picture={"X": X})


def solve(submission: Submission, case: Case) -> Returned:
    shapes = {"alpha": case.y.shape, "alpha_star": case.y.shape, "b": ()}
    results = submission.call("fit_svr", case.K, case.y, case.C, case.epsilon, returns=shapes, allow_nan=["b"])
    return dict(zip(shapes, results, strict=True))


def predictions(rng: Generator) -> list[Case]:
    rows = draw_rows(rng, 30)[0]
    y = rows[:, WORST_RADIUS]
    f = rows[:, 0]  # the mean radius predicts the worst one fairly well
    return [Case("predictions", y=y, f=f, epsilon=epsilon) for epsilon in (draw_between(rng, 0.1, 0.2), 0.4, 0.0)]


solver = DualChecks(problems, small_problems, solve)
feasible = solver.feasible(weight=15)
optimal = solver.optimal(weight=50)
bias = solver.bias(weight=25)


@check(predictions, weight=10)
def loss(submission: Submission, case: Case) -> None:
    y, f, epsilon = case.y, case.f, case.epsilon
    found = submission.call("epsilon_loss", y, f, epsilon, returns=y.shape)
    error = np.abs(y - f)
    mistakes = {
        "loss-not-clipped": error - epsilon,
        "epsilon-ignored": [error, np.where(error > epsilon, error, 0)],
        "loss-one-sided": [np.maximum(0, y - f - epsilon), np.maximum(0, f - y - epsilon)],
    }
    expect_close(found, epsilon_loss(y, f, epsilon), "epsilon_loss(…)", mistakes=mistakes)
