"""Checks of a kernel SVM's dual solver and decision function."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from grading.api import Case, Submission, check, expect_close
from reference_impl import decision_function
from reference_impl.arrays import Matrix, Vector

from ..judging.classification import soft_margin_cases
from ..judging.dual import Dual
from ..judging.dual_checks import DualChecks, Returned
from ..judging.instances import Kernel, draw_rbf, draw_rows, drawn_once
from ..judging.small import soft_margin_problems


@drawn_once
def problems(rng: Generator) -> list[Case]:
    kernels = {"ordinary": draw_rbf(rng, 2), "imbalanced": draw_rbf(rng, 2), "duplicates": Kernel("quadratic")}

    def make_case(kind: str, X: Matrix, y: Vector, C: float) -> Case:
        kernel = kernels.get(kind, Kernel())
        K = kernel.gram(X)
        d = X.shape[1]
        for_picture = {"X": X, **kernel.values()} if d == 2 else {}
        dual = Dual.of_classifier(K, y, C)
        return Case(kind, K=K, y=y, C=C, kernel=kernel.formula(d), d=str(d), _dual=dual, _for_picture=for_picture)

    return soft_margin_cases(rng, make_case, largest_C=10.0, steps=(60, 110))


def small_problems(rng: Generator) -> Iterator[Case]:
    for X, y, C in soft_margin_problems(rng):
        K = X @ X.T
        yield Case("small", K=K, y=y, C=C, _dual=Dual.of_classifier(K, y, C), _for_picture={"X": X})


def solve(submission: Submission, case: Case) -> Returned:
    shapes = {"alpha": case.y.shape, "b": ()}
    alpha, b = submission.call("fit_kernel_svm", case.K, case.y, case.C, returns=shapes, allow_nan=["b"])
    return {"alpha": alpha, "b": b}


solver = DualChecks(problems, small_problems, solve)
feasible = solver.feasible(weight=15)
optimal = solver.optimal(weight=45)
bias = solver.bias(weight=25)


@drawn_once
def new_rows(rng: Generator) -> list[Case]:
    """Draw models trained by the grader, so that a wrong solver does not cost this check too."""
    cases = []
    for kernel, columns in ((draw_rbf(rng, 2), 2), (Kernel("quadratic"), 10)):
        X, y = draw_rows(rng, columns, minority=0.3)
        model = Dual.of_classifier(kernel.gram(X), y, C=0.5).solution
        K_new = kernel(draw_rows(rng, columns, rows=(8, 15))[0], X)
        alpha = np.where(model.alpha > 1e-3, model.alpha, 0.0)  # so that any threshold finds the same support vectors
        cases.append(Case("new-rows", K_new=K_new, y=y, alpha=alpha, b=model.b))
    return cases


@check(new_rows, weight=15)
def decision(submission: Submission, case: Case) -> None:
    K_new, y, alpha, b = case.K_new, case.y, case.alpha, case.b
    found = submission.call("decision_function", K_new, y, alpha, b, returns=(len(K_new),))
    expected = decision_function(K_new, y, alpha, b)
    mistakes = {
        "decision-returns-sign": [np.sign(expected), expected > 0],
        "decision-without-labels": K_new @ alpha + b,
        "bias-missing": expected - b,
        "bias-sign": expected - 2 * b,
    }
    expect_close(found, expected, "f", mistakes=mistakes)
