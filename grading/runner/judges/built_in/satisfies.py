"""The judge *satisfies*: a function's result must meet the author's conditions."""

from functools import partial
from typing import Any

from grading.runner.execution.failures import Failure
from grading.runner.judges.built_in.base import FunctionJudge
from grading.runner.judges.built_in.script import Evaluation
from grading.runner.judges.checks import Case, Check
from grading.runner.judges.nested import Results
from grading.runner.judges.submission import Submission, session_of
from grading.text.translation import _


class SatisfiesJudge(FunctionJudge):
    def checks(self) -> list[Check[Any]]:
        """Return a check for each condition."""
        names = self.settings.conditions
        return [self.check(f"{self.function}-{name}", partial(self._judge, name), 1 / len(names)) for name in names]

    def prepare(self, case: Case) -> None:
        super().prepare(case)
        for condition in self.settings.conditions:
            evaluation = self._evaluate(condition, case, case._right)
            if evaluation.error:
                raise self.script.error(condition, evaluation)
            if not evaluation.values[0]:
                reason = _("%(function)s does not satisfy %(name)s", function=self.function, name=condition)
                raise self.author.error("solution.py", "", reason)

    def _evaluate(self, condition: str, case: Case, results: Results) -> Evaluation:
        return self.script.evaluate(condition, case._plan.values, [results], is_condition=True)

    def _judge(self, condition: str, submission: Submission, case: Case) -> None:
        evaluation = self._evaluate(condition, case, self.results(submission, case))
        session_of(submission).charge(evaluation.lost_seconds)
        if evaluation.error:
            raise Failure("condition-raises", function=self.function, error=evaluation.error)
        if not evaluation.values[0]:
            raise Failure(f"unmet:{self.function}-{condition}")
