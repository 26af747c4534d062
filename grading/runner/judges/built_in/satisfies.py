"""The judge *satisfies*: a function's result must meet the author's conditions."""

import math
from functools import partial
from typing import Any

from grading.runner.execution.failures import Failure
from grading.runner.judges.built_in.base import FunctionJudge
from grading.runner.judges.built_in.script import ScriptResult
from grading.runner.judges.checks import Case, Check
from grading.runner.judges.nested import Results
from grading.runner.judges.outcomes import CaseOutcome
from grading.runner.judges.submission import Submission, session_of
from grading.text.translation import _


class SatisfiesJudge(FunctionJudge):
    def checks(self) -> list[Check[Any]]:
        """Return a check for each condition."""
        names = self.settings.conditions
        check = partial(self.check, weight=1 / len(names), distance=self._distance_to_mistake)
        return [check(f"{self.function}-{name}", partial(self._judge, name)) for name in names]

    def prepare(self, case: Case) -> None:
        super().prepare(case)
        for condition in self.settings.conditions:
            evaluation = self._evaluate(condition, case, case._right)
            if evaluation.error:
                raise self.script.error(condition, evaluation)
            if not evaluation.values[0]:
                reason = _("%(function)s does not satisfy %(name)s", function=self.function, name=condition)
                raise self.author.error("solution.py", "", reason)

    def accepts(self, case: Case, results: Results, overrides: str = "") -> bool:
        conditions = self.settings.conditions
        return all(self._evaluate(condition, case, results, overrides).values[0] == 1 for condition in conditions)

    def _evaluate(self, condition: str, case: Case, results: Results, overrides: str = "") -> ScriptResult:
        return self.script.evaluate(condition, case._plan.values, [results], is_condition=True, overrides=overrides)

    def _distance_to_mistake(self, mistake: str, outcomes: list[CaseOutcome], _run_mistake: object) -> float:
        """Return zero if every result meets all the conditions as a wrong solution redefines them, or else infinity."""
        overrides = self.script.overrides_of(mistake)
        for outcome in sorted(outcomes, key=lambda outcome: not outcome.is_wrong):
            results = self.results_in(outcome)
            if not overrides or results is None or not self.accepts(outcome.case, results, overrides):
                return math.inf
        return 0

    def _judge(self, condition: str, submission: Submission, case: Case) -> None:
        evaluation = self._evaluate(condition, case, self.results(submission, case))
        session_of(submission).charge(evaluation.lost_seconds)
        if evaluation.error:
            raise Failure("condition-raises", function=self.function, error=evaluation.error)
        if not evaluation.values[0]:
            raise Failure(f"unmet:{self.function}-{condition}")
