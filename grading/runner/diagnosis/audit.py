"""What a lesson's `audit` works with, and what it yields. `grading.api` exports both."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from grading.reports.report import CauseKind, Message
from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.diagnosis.early_stopping import find_early_stop, is_limited_by
from grading.runner.diagnosis.runs import Run
from grading.runner.diagnosis.slicing import Program, lines_of
from grading.runner.diagnosis.traces import Tracer
from grading.runner.execution.failures import Failure, Picture
from grading.runner.judges.checks import Case, Check
from grading.runner.judges.submission import Returns, Submission

MAX_CITED = 4  # of a finding's lines: more would single out none, so they are only listed
MAX_WRITES = 20_000
CALL_SECONDS = 2.0


@dataclass(frozen=True)
class Finding:
    """A cause that an audit proved. Its texts are made by `message`, from the exercise's [messages]."""

    kind: CauseKind
    message: Message
    lines: Sequence[int] = ()  # that the run proved to have a part in it
    details: Sequence[Message] = ()
    headings: Sequence[Message] = ()
    rows: Sequence[Sequence[Message | int | float]] = ()
    case: Case | None = None  # which the student may download, and the picture is drawn on
    picture: Picture | None = None
    computed_on: Sequence[int] = ()  # a wider set of lines, nearest first, which is listed and not blamed
    trace: Tracer | None = None  # gives the run that shows it, to step through


class PlannedCall(NamedTuple):
    """The first call that a check makes. Its arguments are given as the variables that `Program` has for them."""

    function: str = ""
    arguments: Mapping[str, str] = {}  # by their names in the case
    arrays: Sequence[str] = ()
    results: Sequence[str] = ()


class _CallReader(Submission):
    """Notes a check's first call, and ends the check there."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self.planned = PlannedCall()

    def call(self, function: str, *arguments: Any, returns: Returns = None, allow_nan: Collection[str] = ()) -> Any:
        given = {f"{function}#{index}": value for index, value in enumerate(arguments)}
        named = {name: place for name, value in vars(self._case).items() for place in given if given[place] is value}
        arrays = [place for place, value in given.items() if isinstance(value, np.ndarray)]
        self.planned = PlannedCall(function, named, arrays, list(returns) if isinstance(returns, Mapping) else [])
        raise Failure("not-followed")

    def build(self, class_name: str, /, *arguments: Any, **keywords: Any) -> Any:
        raise Failure("not-followed")


def _planned_by_author(case: Case) -> PlannedCall:
    """Return the call of a case that comes from an author's example or generator, unless it is a chain of calls."""
    step, *others = case._plan.steps
    if others:
        return PlannedCall()
    named = {str(name): f"{step.function}#{index}" for index, name in enumerate(step.arguments or ())}
    arrays = [place for name, place in named.items() if isinstance(case._plan.values[name], np.ndarray)]
    return PlannedCall(step.function, named, arrays, list(case._right) if len(case._right) > 1 else [])


class Audit:
    """Experiments on a submission that failed `check`."""

    def __init__(self, context: DiagnosisContext, check: Check[Any]) -> None:
        self._context = context
        self._check = check
        self._runs: dict[tuple[Case, int], Run] = {}
        report = context.report
        self.mistakes = list(report.mistakes)  # that the checks named
        # The message id of each failed check, by the check's id.
        self.failed = {one.id: one.message.id for one in report.checks if one.status == "failed" and one.message}
        self.failure_id = self.failed.get(check.id, "")
        self.shortfall = next(iter(context.failing_cases(check).values()), None)  # on the first failing case
        self.own_mistakes = next(one.mistakes for one in report.checks if one.id == check.id)
        self.known_mistakes = context.exercise.mistakes

    @property
    def program(self) -> Program:
        return self._context.program

    @cached_property
    def call(self) -> PlannedCall:
        case = self._context.cases[self._check][0]
        if self._context.exercise.judged_by != "checks":
            return _planned_by_author(case) if hasattr(case, "_plan") else PlannedCall()
        reader = _CallReader(case)
        with suppress(Failure):
            self._check.judge(reader, case)
        return reader.planned

    def constant_lines(self, lines: Collection[int]) -> list[int]:
        """Return the lines of the iteration limits and tolerances on which these lines depend."""
        feeding = lines_of(self.program.sources(self.program.on_lines(lines)))
        return sorted({constant.line for constant in self._context.stopping_constants} & {*feeding})

    @cached_property
    def small_cases(self) -> list[Case]:
        return self._context.small_cases(self._check)

    def failing_cases(self, check_id: str = "") -> list[Case]:
        """Return the full-size cases that failed a check: by default, the audited one."""
        check = next((check for check in self._context.cases if check.id == check_id), self._check)
        return list(self._context.failing_cases(check))

    def record(self, case: Case, max_writes: int = MAX_WRITES) -> Run:
        """Run the check on a case, and return its first call, which is cut short after `max_writes` assignments."""
        if (case, max_writes) not in self._runs:
            runner = self._context.start(CALL_SECONDS, watch="states", max_writes=max_writes)
            self._runs[case, max_writes] = Run.of(runner.judge(self._check, case))
        return self._runs[case, max_writes]

    def offer_trace(self, trace: Tracer) -> None:
        """Offer a run to step through, in case the report's cause has none of its own, or there is no cause."""
        self._context.trace = self._context.trace or trace

    def submission(self, seconds: float = CALL_SECONDS) -> Submission:
        """Return the submission, for calls that are not recorded. It serves until the next experiment."""
        return self._context.start(seconds).submission

    @property
    def limiting_lines(self) -> list[int]:
        """The lines of the limits or tolerances whose loosening brings the failing cases much closer, if any do."""
        if self._context.limiting_lines is None:
            self._context.limiting_lines = find_early_stop(self._context)
        return self._context.limiting_lines

    def is_limited_by(self, lines: Sequence[int]) -> bool:
        """Whether that holds for the limits and tolerances on these lines. It is much quicker to find out."""
        return is_limited_by(self._context, lines)
