"""What every step of a diagnosis works with: the failing submission, its report, the model solution and small cases."""

from contextlib import closing, suppress
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field, FiniteFloat, StrictInt, TypeAdapter, ValidationError

from grading.lessons import solution_source
from grading.reports import Report
from grading.reports.report import CheckResult
from grading.runner.diagnosis.slicing import Program
from grading.runner.diagnosis.traces import Tracer
from grading.runner.execution.failures import BEFORE_RUNNING
from grading.runner.execution.replies import Line
from grading.runner.judges.checks import Case, Check, generate_cases, public_values
from grading.runner.judges.experiments import SPARE_SECONDS, Experiments
from grading.runner.judges.harness import Harness
from grading.runner.judges.outcomes import CaseOutcome, CheckRunner
from grading.runner.judges.shrinking import shrink

SMALL_ROWS = (4, 6, 10, 20)
SOLUTION_SECONDS = 2


class StoppingConstant(NamedTuple):
    """A number in the student's code that may be an iteration limit or, if below 1, a tolerance."""

    node: StrictInt
    line: Line
    value: Annotated[FiniteFloat, Field(gt=0, lt=1e15)]


_CONSTANTS = TypeAdapter(Annotated[list[StoppingConstant], Field(max_length=100)])


class DiagnosisContext(Experiments):
    """Experiments on a failing submission. `lead` is the check that the report's symptom is about."""

    def __init__(self, harness: Harness, source: str, report: Report, budget: float) -> None:
        super().__init__(harness, source, budget)
        self.report = report
        self.limiting_lines: list[int] | None = None  # kept for all the audits, since it is slow to find
        self.trace: Tracer | None = None
        self.lead = next(check for check in self.cases if report.symptom and check.id == report.symptom.check)
        lead_message = self._result_of(self.lead).message
        self.lead_failure_id = lead_message.id if lead_message else None
        solution = solution_source(harness.lesson_folder, harness.exercise)
        self._solution = harness.open_session(solution, budget + SPARE_SECONDS)

    @property
    def is_diagnosable(self) -> bool:
        """Whether the student's function ran, and failed the lead check."""
        return bool(self.failing_cases(self.lead)) and self.lead_failure_id not in BEFORE_RUNNING

    def failing_cases(self, check: Check[Any]) -> dict[Case, float | None]:
        """Return the graded cases on which the check failed, each with its shortfall."""
        return {self.cases[check][index]: shortfall for index, shortfall in self._result_of(check).failing.items()}

    @cached_property
    def stopping_constants(self) -> list[StoppingConstant]:
        with suppress(ValidationError):
            return _CONSTANTS.validate_python(self.session.analyse_code("effort"))
        return []

    @cached_property
    def program(self) -> Program:
        return Program.of(self.session)

    def small_cases(self, check: Check[Any]) -> list[Case]:
        """Return the check's small cases or, if it has none, slices of graded cases that the model solution passes."""
        if check.small:
            return generate_cases(check.small, self.seed)
        graded = self.failing_cases(check) or self.cases[check]
        # A private value may depend on all the rows, so a case that has one cannot be sliced.
        sliceable = [case for case in graded if not any(name.startswith("_") for name in vars(case))]
        rng = np.random.default_rng(self.seed)
        slices = (shrink(public_values(case), rng, rows) for rows in SMALL_ROWS for case in sliceable[:2] * 2)
        cases = (Case("smaller", **values) for values in slices if values)
        return [case for case in cases if self.solution_outcome(check, case)]

    def solution_outcome(self, check: Check[Any], case: Case) -> CaseOutcome | None:
        """Return the model solution's outcome if it passes. The check itself may raise on a sliced case."""
        self.session.close()  # a fork server has one child at a time
        with closing(self._solution), suppress(ArithmeticError, LookupError, ValueError, TypeError, AttributeError):
            self._solution.start_experiment(SOLUTION_SECONDS)
            outcome = CheckRunner(self._solution).judge(check, case)
            return None if outcome.failure else outcome
        return None

    def _result_of(self, check: Check[Any]) -> CheckResult:
        return next(result for result in self.report.checks if result.id == check.id)
