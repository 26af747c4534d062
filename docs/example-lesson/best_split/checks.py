from collections.abc import Iterator

import numpy as np

from grading.api import Case, Failure, Submission, check, expect_close

from .solution import best_threshold, cost, gini


def noisy_samples(rng: np.random.Generator) -> Iterator[Case]:
    for n in (20, 40, 60, 80, 100):
        y = rng.permutation(np.arange(n) < 0.4 * n).astype(float)
        yield Case("noisy", x=y + rng.normal(size=n), y=y, n=n)


@check(noisy_samples)
def measures_impurity(submission: Submission, case: Case) -> None:
    found = submission.call("gini", case.y, returns=())
    expect_close(found, gini(case.y), "gini", mistakes={"one-class-counted": gini(case.y) / 2})


@check(noisy_samples, weight=3)
def finds_cheapest_split(submission: Submission, case: Case) -> None:
    x, y = case.x, case.y
    threshold = submission.call("best_threshold", x, y, returns=())
    # Thresholds are not unique, so their costs are compared.
    found, best = cost(x, y, threshold), cost(x, y, best_threshold(x, y))
    if found > best + 1e-9:
        unweighted = [gini(y[x <= t]) + gini(y[x > t]) for t in (threshold, *np.sort(x)[:-1])]
        mistake = "sides-not-weighted" if np.isclose(unweighted[0], min(unweighted[1:])) else None
        raise Failure("not-cheapest", mistake=mistake, threshold=threshold, found=found, best=best)
