"""Audit the steps of descent against an author's cost, and test whether they only jump around its minimum."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from grading.reports import message
from grading.runner.diagnosis.audit import Audit, Finding
from grading.runner.diagnosis.built_in.penalties import Terms
from grading.runner.diagnosis.built_in.samples import results_with, row_count, with_rows
from grading.runner.diagnosis.descent.auditing import Descent
from grading.runner.diagnosis.descent.objectives import Objective
from grading.runner.diagnosis.early_stopping import MAX_REMAINING_SHORTFALL
from grading.runner.judges.built_in.minimises import MinimisesJudge
from grading.runner.judges.checks import Case
from grading.runner.judges.nested import Layout, Vector

MAX_PARAMETERS = 64
TINY_ROWS = 8
TINY_COLUMNS = 6  # enough for one step to show its rate and its penalty
MAX_STEPS = (48, 16)  # read on a tiny and on a full-size instance: each costs calls into the author's sandbox
SHUFFLES = 6


def descent_findings(terms: Terms, cases: Sequence[Case], audit: Audit) -> Iterator[Finding]:
    """Run the audit of descent, where the results are a few arrays of floats and the cost is positive."""
    shown = dict.fromkeys([*audit.failing_cases(), *cases])
    large = sorted(shown, key=lambda case: (row_count(case) <= TINY_ROWS, Layout(case._right).size < TINY_COLUMNS))[:2]
    layouts = [Layout(case._right) for case in large]
    is_flat = all(layout.size <= MAX_PARAMETERS and all(len(path) == 1 for path in layout.blocks) for layout in layouts)
    if not is_flat or any(case._least <= 0 for case in large):
        return
    tiny = terms.judge.shrink(large, np.random.default_rng(0), rows=TINY_ROWS, columns=TINY_COLUMNS)
    if len(tiny) > 1:
        objectives = list(_objectives(terms, large[0]))
        yield from Descent(
            _sizes, objectives, lambda _rng: [tiny[0], tiny[-1], *large], judges_by_cost=False, max_steps=MAX_STEPS
        )(audit)


def _objectives(terms: Terms, case: Case) -> Iterator[Objective]:
    """Yield the right objective and, if one result is a lone number, the gradient that takes that for zero."""
    right = Objective(partial(_losses, terms), terms.penalty if terms.argument else None)
    yield right
    numbers = [name for name, result in case._right.items() if np.ndim(result) == 0]

    def without_intercept(case: Case, points: Vector) -> Vector:
        zeroed = points.copy()
        zeroed[:, Layout(case._right).blocks[numbers[0],]] = 0
        return right.row_gradients(case, zeroed)

    if len(numbers) == 1 < len(case._right):
        yield Objective(penalty=right.penalty, gradients=without_intercept, faults=("step-without-intercept",))


def _sizes(case: Case) -> dict[str, int]:
    return {path[0]: block.stop - block.start for path, block in Layout(case._right).blocks.items()}


def _losses(terms: Terms, case: Case, points: Vector) -> Vector:
    """Return the loss at each point: row by row on a tiny instance, if it is a sum or a mean of the rows' own."""
    count = row_count(case)
    if count <= TINY_ROWS:
        by_row = np.column_stack([terms.loss(case, points, with_rows(case, [row])) for row in range(count)])
        if not hasattr(case, "_row_share"):
            whole, total = terms.loss(case, points[:1])[0], by_row[0].sum()
            case._row_share = next((share for share in (1, 1 / count) if np.isclose(share * total, whole)), 0)
        if case._row_share:
            return np.asarray(case._row_share * by_row)
    return terms.loss(case, points)[:, None]


def noise_findings(judge: MinimisesJudge, case: Case, audit: Audit) -> Iterator[Finding]:
    """Yield a finding if the results for several orders of the rows lie around the minimum, far from their mean."""
    layout = Layout(case._right)
    rng = np.random.default_rng(0)
    points, gaps = [], []
    for _ in range(SHUFFLES):
        values = with_rows(case, rng.permutation(row_count(case)))
        results = results_with(judge, case, values, audit)
        is_same_problem = np.isclose(judge.costs(case, [case._right], values)[0], case._least)
        if results is None or not (is_same_problem and layout.fits(results)):
            return
        points.append(layout.vector(results))
        gaps.append(judge.gap(case, results))
        if len(points) == 2 and np.allclose(points[0], points[1]):
            return
    typical, of_mean = float(np.mean(gaps)), judge.gap(case, layout.results(np.mean(points, axis=0)))
    if not judge.passes(typical) and of_mean <= MAX_REMAINING_SHORTFALL * typical < np.inf:
        values = {"count": SHUFFLES, "percent": 100 * typical, "closer": 100 * max(of_mean, 0)}
        yield Finding("stop", message("result-is-noisy", **values))
