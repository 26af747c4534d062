"""Checks of a soft-margin dual solver."""

from numpy.random import Generator

from grading.api import Case, Submission
from reference_impl.arrays import Matrix, Vector

from ..judging.classification import soft_margin_cases
from ..judging.dual import Dual
from ..judging.dual_checks import DualChecks, Returned
from ..judging.instances import drawn_once
from ..judging.small import soft_margin_problems


def make_case(kind: str, X: Matrix, y: Vector, C: float) -> Case:
    return Case(kind, X=X, y=y, C=C, _dual=Dual.of_classifier(X @ X.T, y, C), _for_picture={})


@drawn_once
def problems(rng: Generator) -> list[Case]:
    return soft_margin_cases(rng, make_case, largest_C=1.0, steps=(52, 70))


def small_problems(rng: Generator) -> list[Case]:
    return [make_case("small", *problem) for problem in soft_margin_problems(rng)]


def solve(submission: Submission, case: Case) -> Returned:
    shapes = {"alpha": case.y.shape, "w": case.X.shape[1:], "b": ()}
    alpha, w, b = submission.call("fit_soft_margin", case.X, case.y, case.C, returns=shapes, allow_nan=["b"])
    return {"alpha": alpha, "w": w, "b": b}


solver = DualChecks(problems, small_problems, solve)
feasible = solver.feasible(weight=15)
optimal = solver.optimal(weight=50)
weights = solver.weights(weight=15)
bias = solver.bias(weight=20)
