import numpy as np
from numpy.random import Generator

from grading.api import Case, Submission, check, expect_close
from reference_impl import epsilon_loss

from ..judging.dual import Answer, Dual
from ..judging.dual_checks import DualChecks, Returned
from ..judging.instances import Kernel, draw_between, draw_rbf, draw_rows, redraw

WORST_RADIUS, WORST_CONCAVE_POINTS = 20, 27


def problems(rng: Generator) -> list[Case]:
    def pose(kind: str, target: int, kernel: Kernel, C: float, epsilon: float, duplicates: int = 0) -> Case:
        rows = draw_rows(rng, 30, duplicates=duplicates)[0]
        K, y = kernel.gram(rows[:, :10]), rows[:, target]
        dual = Dual.of_regression(K, y, C, epsilon)
        return Case(kind, K=K, y=y, C=C, epsilon=epsilon, kernel=kernel.formula(10), _dual=dual, _for_picture={})

    quadratic, smooth = Kernel("quadratic"), Kernel("rbf", 0.005)
    return [
        redraw(lambda: pose("wide-tube", WORST_RADIUS, draw_rbf(rng, 10), 1.0, 0.5), until=exposes_bias),
        pose("no-tube", WORST_CONCAVE_POINTS, Kernel(), draw_between(rng, 0.1, 0.3), 0.0),
        redraw(lambda: pose("no-free", WORST_RADIUS, smooth, 0.1, draw_between(rng, 0.2, 0.4)), until=has_no_free),
        pose("duplicates", WORST_RADIUS, quadratic, draw_between(rng, 0.1, 0.5), draw_between(rng, 0.05, 0.2), 15),
        pose("largest", WORST_CONCAVE_POINTS, draw_rbf(rng, 10), 10.0, draw_between(rng, 0.05, 0.2)),
    ]


def exposes_bias(case: Case) -> bool:
    """Whether b = 0, and b from the free vectors with ε left out, are both clearly wrong."""
    best: Answer = case._dual.solution
    without_epsilon = (best.residuals + case.epsilon * best.dual.signs)[best.free]
    return bool(best.free.any()) and best.exposes_bias(without_epsilon.mean()) and best.exposes_bias(0)


def has_no_free(case: Case) -> bool:
    best: Answer = case._dual.solution
    return not best.free.any() and bool(np.ptp(best.best_biases) > 0.005)


def solve(submission: Submission, case: Case) -> Returned:
    shapes = {"alpha": case.y.shape, "alpha_star": case.y.shape, "b": ()}
    results = submission.call("fit_svr", case.K, case.y, case.C, case.epsilon, returns=shapes, allow_nan=["b"])
    return dict(zip(shapes, results, strict=True))


def predictions(rng: Generator) -> list[Case]:
    rows = draw_rows(rng, 30)[0]
    y, f = rows[:, WORST_RADIUS], rows[:, 0]  # the mean radius predicts the worst one fairly well
    return [Case("predictions", y=y, f=f, epsilon=epsilon) for epsilon in (draw_between(rng, 0.1, 0.2), 0.4, 0.0)]


solver = DualChecks(problems, solve)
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
