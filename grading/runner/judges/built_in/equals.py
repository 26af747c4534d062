"""The judge *equals*: a function must return what the solution returns."""

from contextlib import suppress
from typing import Any

import numpy as np

from grading.runner.execution.failures import CallFailure
from grading.runner.judges.built_in.base import FunctionJudge
from grading.runner.judges.call_plans import CallPlan
from grading.runner.judges.checks import Case, Check
from grading.runner.judges.comparing import require_same
from grading.runner.judges.submission import Submission, session_of
from grading.sandbox.wire import is_table

MAX_UNNAMED_PARTS = 4


class EqualsJudge(FunctionJudge):
    shrinks_cases = False  # a part of an input might have a tie, or contradict the statement

    def checks(self) -> list[Check[Any]]:
        """Return one check. It is all or nothing, so that hard-coding one answer earns nothing."""
        return [self.check(self.function, self._judge)]

    def prepare(self, case: Case) -> None:
        case._right = self.split(case._expected, case)

    def split(self, value: Any, case: Case) -> dict[str, Any]:
        """Return a result by name: in parts, if the solution's is a tuple and this has as many."""
        name = _result_name(case._plan)
        count = len(case._expected) if isinstance(case._expected, tuple) else 0
        is_sequence = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
        if not (count and is_sequence and len(value) == count):
            return {name: value}
        if len(self.settings.returns) == count and case._plan.steps[-1].owner is None:
            return dict(zip(self.settings.returns, value, strict=True))
        if count > MAX_UNNAMED_PARTS:
            return {name: value}
        return {f"{name}[{number}]": part for number, part in enumerate(value)}

    def _judge(self, submission: Submission, case: Case) -> None:
        call = self.call(submission, case)
        found = self.split(call.value, case)
        call.results = {name: _as_array_if_numeric(part) for name, part in found.items()}
        whole = _result_name(case._plan)
        try:
            for name, part in found.items():
                require_same(
                    part, case._expected if name == whole else case._right[name], name, self.settings.tolerance
                )
        except CallFailure as failure:
            session_of(submission).call_failures.setdefault(self.function, failure)
            raise


def _result_name(plan: CallPlan, number: int = -1) -> str:
    """Return how messages refer to the result of a step, such as `f(…)[0]`."""
    step = plan.steps[number]
    if step.member == "__getitem__" and step.owner is not None and step.arguments:
        index = plan.values.get(str(step.arguments[0]))
        return f"{_result_name(plan, step.owner)}[{repr(index)[:40] if isinstance(index, int | str) else '…'}]"
    name = f"{step.function}.{step.member}".rstrip(".")
    return name if step.arguments is None else f"{name}(…)"


def _as_array_if_numeric(value: Any) -> Any:
    if isinstance(value, list) or is_table(value):
        with suppress(ValueError, TypeError):
            array = np.array(value, dtype=object)
            if all(isinstance(item, int | float) for item in array.flat):
                return np.array(array.tolist())
    return value
