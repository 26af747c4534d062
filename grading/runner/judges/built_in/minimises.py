"""The judge *minimises*: the author's cost of a function's result must be as low as that of the solution's."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from grading.runner.execution.failures import Failure
from grading.runner.judges.built_in.base import FunctionJudge
from grading.runner.judges.built_in.local_search import lowest_cost_near
from grading.runner.judges.built_in.script import Point
from grading.runner.judges.checks import Case, Check, gap_failure
from grading.runner.judges.measuring import measured
from grading.runner.judges.nested import Layout, Results, Vector, is_numeric, leaves, replace_leaves
from grading.runner.judges.outcomes import CaseOutcome
from grading.runner.judges.submission import Submission, session_of
from grading.text.translation import _

MAX_CREDIT = 0.5
MAX_CREDITED_GAP = 0.25
ROUNDING = 1e-9  # as a share of a cost
ZERO_SCALE = 1e-4  # a least cost of zero is measured against this share of the cost of zeros
MAX_VERIFIED = 8  # cases
# A result is near a wrong solution's if their difference, added to the optimum, leaves it within the tolerance or
NEAR = 0.05  # within this share of the wrong solution's gap, and if the differences cost
MAX_UNEXPLAINED = 0.3  # at most this share of the student's gaps
MIN_AGREEMENT = 0.75  # of the cases, for discrete results: ties may be broken otherwise


class MinimisesJudge(FunctionJudge):
    def checks(self) -> list[Check[Any]]:
        return [self.check(self.function, self._judge, distance=self._distance_to_mistake)]

    def prepare(self, case: Case) -> None:
        """Add the least cost, the scale of gaps from it, and the gap of an answer that takes no work."""
        super().prepare(case)
        evaluation = self.script.evaluate(self.settings.formula, case._plan.values, [case._right])
        case._least = least = float(evaluation.values[0])
        if not math.isfinite(least):
            raise self.script.error(self.settings.formula, evaluation)
        idle = min((cost for cost in self.costs(case, _idle_results(case._right)) if math.isfinite(cost)), default=None)
        span = 1 if idle is None else abs(idle - least)
        case._scale = abs(least) if abs(least) > ROUNDING * span else ZERO_SCALE * (span or 1)
        case._idle_gap = math.inf if idle is None else (idle - least) / case._scale

    def verify(self, cases: list[Case]) -> None:
        if all(self.passes(case._idle_gap) for case in cases):
            reason = _("a result of zeros passes on every input; check the cost, the inputs and the tolerance")
            raise self.author.error("judge.py", "", reason)
        for case in cases[:: len(cases) // MAX_VERIFIED + 1]:
            lowest = lowest_cost_near(case._right, partial(self.costs, case))
            if not self.passes((case._least - lowest) / case._scale):
                costs = {"cost": f"{case._least:.6g}", "lowest": f"{lowest:.6g}"}
                reason = _(
                    "does not minimise the cost: its result costs %(cost)s, and one near it costs %(lowest)s. If that "
                    "one breaks a constraint, let the cost return np.inf for it",
                    **costs,
                )
                raise self.author.error("solution.py", "", reason)

    def costs(
        self, case: Case, points: Sequence[Results], arguments: Point | None = None, overrides: str = ""
    ) -> Vector:
        """Return the cost of each of several results, or NaN. `arguments` replace some of the case's."""
        fixed = {**case._plan.values, **(arguments or {})}
        return self.script.evaluate(self.settings.formula, fixed, points, overrides=overrides).values

    def gap(self, case: Case, results: Results) -> float:
        """Return how far the results' cost is above the least, as a share of it."""
        cost = self.costs(case, [results])[0]
        return float((cost - case._least) / case._scale) if math.isfinite(cost) else math.inf

    def passes(self, gap: float) -> bool:
        return gap <= self.settings.tolerance + ROUNDING

    def accepts(self, case: Case, results: Results) -> bool:
        return self.passes(self.gap(case, results))

    def _judge(self, submission: Submission, case: Case) -> None:
        evaluation = self.script.evaluate(self.settings.formula, case._plan.values, [self.results(submission, case)])
        session_of(submission).charge(evaluation.lost_seconds)
        cost = float(evaluation.values[0])
        if evaluation.error:
            raise Failure("cost-raises", function=self.function, error=evaluation.error)
        if not math.isfinite(cost):
            raise Failure("cost-not-finite", function=self.function, value=str(cost))
        gap = (cost - case._least) / case._scale
        if self.passes(gap):
            measured("measured-cost", found=cost, best=case._least, allowed=100.0 * self.settings.tolerance)
            return
        limit = min(MAX_CREDITED_GAP, case._idle_gap / 2)
        credit = MAX_CREDIT * (limit - gap) / (limit - self.settings.tolerance) if gap < limit else 0
        text = "cost-too-high" if case._scale == abs(case._least) else "cost-above-zero"
        raise gap_failure(text, cost, case._least, gap, self.settings.tolerance, credit=credit)

    def _distance_to_mistake(
        self, mistake: str, outcomes: list[CaseOutcome], run_mistake: Callable[[Case], CaseOutcome]
    ) -> float:
        """Return the share of the student's gaps that a wrong solution leaves unexplained, or infinity if too much."""
        overrides = self.script.overrides_of(mistake)
        agreements = []
        unexplained = total = 0.0
        for outcome in sorted(outcomes, key=lambda outcome: not outcome.is_wrong):
            case = outcome.case
            mistaken = run_mistake(case)
            if not (outcome.is_wrong or mistaken.is_wrong):
                continue
            found, wrong = self.results_in(outcome), self.results_in(mistaken)
            if found is None or wrong is None:
                return math.inf
            if overrides:
                is_near, apart = self._compare_by_other_cost(case, found, wrong, overrides)
            else:
                is_near, apart = self._compare_results(case, found, wrong)
            if not is_near and (overrides or Layout(case._right).is_continuous):
                return math.inf
            agreements.append(is_near)
            if is_near and outcome.is_wrong and math.isfinite(gap := self.gap(case, found)):
                unexplained += max(apart, 0)
                total += gap
        if not agreements or np.mean(agreements) < MIN_AGREEMENT or unexplained > MAX_UNEXPLAINED * total:
            return math.inf
        return (unexplained / total if total else 0) + 1 - float(np.mean(agreements))

    def _compare_by_other_cost(self, case: Case, found: Results, wrong: Results, overrides: str) -> tuple[bool, float]:
        """Return whether the student's results are as good as a wrong solution's for its problem, and their gap."""
        own, least = self.costs(case, [found, wrong], overrides=overrides)
        apart = float((own - least) / (abs(least) if abs(least) > ROUNDING * case._scale else case._scale))
        # Far below the wrong solution's cost, that solution does not minimise it, and nothing follows.
        return self.passes(abs(apart)), apart

    def _compare_results(self, case: Case, found: Results, wrong: Results) -> tuple[bool, float]:
        """Return whether the student's results are near a wrong solution's, and how far apart they are, as a gap."""
        own_gap, wrong_gap = self.gap(case, found), self.gap(case, wrong)
        if math.isclose(own_gap, wrong_gap, rel_tol=ROUNDING, abs_tol=ROUNDING):
            return math.isfinite(own_gap), 0
        layout = Layout(case._right)
        if not (layout.is_continuous and layout.fits(found) and layout.fits(wrong) and math.isfinite(wrong_gap)):
            return False, math.inf
        apart = self.gap(case, layout.results(layout.vector(case._right) + layout.vector(found) - layout.vector(wrong)))
        return self.passes(apart) or apart <= NEAR * wrong_gap, apart


def _idle_results(right: Results) -> list[Results]:
    """Return results that take no work: all zeros and, where an array has numbers beside it, zeros in the arrays."""
    zeros = {path: leaf * 0 for path, leaf in leaves(right).items() if is_numeric(leaf)}
    in_arrays = {path: leaf for path, leaf in zeros.items() if np.ndim(leaf)}
    return [replace_leaves(right, changes) for changes in (zeros, in_arrays) if changes]
