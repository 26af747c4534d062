"""What a lesson's `audit` works with, and what it yields. `grading.api` exports both."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grading.reports.report import CauseKind, Message
from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.diagnosis.early_stopping import find_early_stop, is_limited_by
from grading.runner.diagnosis.runs import Run
from grading.runner.execution.failures import Picture
from grading.runner.judges.checks import Case, Check
from grading.runner.judges.submission import Submission

MAX_WRITES = 20_000
CALL_SECONDS = 2.0


@dataclass(frozen=True)
class Finding:
    """A cause that an audit proved. Its texts are made by `message`, from the exercise's [messages]."""

    kind: CauseKind
    message: Message
    lines: Sequence[int] = ()
    details: Sequence[Message] = ()
    headings: Sequence[Message] = ()
    rows: Sequence[Sequence[Message | int | float]] = ()
    case: Case | None = None  # which the student may download, and the picture is drawn on
    picture: Picture | None = None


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

    def submission(self, seconds: float = CALL_SECONDS) -> Submission:
        """Return the submission, for calls that are not recorded. It serves until the next experiment."""
        return self._context.start(seconds).submission

    @cached_property
    def limiting_lines(self) -> list[int]:
        """The lines of the limits or tolerances whose loosening brings the failing cases much closer, if any do."""
        return find_early_stop(self._context)

    def is_limited_by(self, lines: Sequence[int]) -> bool:
        """Whether that holds for the limits and tolerances on these lines. It is much quicker to find out."""
        return is_limited_by(self._context, lines)
