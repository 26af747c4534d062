"""The checks run in the grader. `submission.call` runs the student's function in the sandbox."""

from collections.abc import Iterator

import numpy as np

from grading.api import Case, Submission, check, expect_close


def random_values(rng: np.random.Generator) -> Iterator[Case]:
    for n in (5, 40):
        yield Case("random", y=rng.normal(size=n), f=rng.normal(size=n), n=n)


@check(random_values)
def matches_formula(submission: Submission, case: Case) -> None:
    found = submission.call("mean_squared_error", case.y, case.f, returns=())
    squares = (case.y - case.f) ** 2
    expect_close(found, squares.mean(), "mean_squared_error", mistakes={"sum-instead-of-mean": squares.sum()})
