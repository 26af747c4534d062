"""Run one check on one case."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from grading.runner.execution.calls import Call
from grading.runner.execution.failures import BEFORE_RUNNING, Failure, Skip
from grading.runner.execution.session import SandboxSession
from grading.runner.judges.checks import Case, Check
from grading.runner.judges.submission import Submission


@dataclass(frozen=True)
class CaseOutcome:
    """The result of one check on one case, with the calls that the check made."""

    case: Case
    failure: Failure | None
    calls: list[Call]

    @property
    def is_wrong(self) -> bool:
        """Whether the check failed, rather than passed or was skipped."""
        return self.failure is not None and not isinstance(self.failure, Skip)

    @property
    def failure_id(self) -> str | None:
        return self.failure.message.id if self.failure else None

    @property
    def informativeness(self) -> tuple[bool, bool]:
        """A failure's rank: a wrong answer is above a function that never ran, and both are above a skipped check."""
        return self.is_wrong, self.failure_id not in BEFORE_RUNNING


OutcomesByCheck = dict[Check[Any], list[CaseOutcome]]


def failures_among(outcomes: Iterable[CaseOutcome]) -> list[CaseOutcome]:
    """Return the wrong outcomes or, if there are none, the skipped ones."""
    failed = [outcome for outcome in outcomes if outcome.failure]
    return [outcome for outcome in failed if outcome.is_wrong] or failed


class CheckRunner:
    """Runs checks on a session. A lesson may cache results by `Submission`, so edited code needs a new runner."""

    def __init__(self, session: SandboxSession) -> None:
        self.session = session
        self.submission = Submission(session)
        self._calls: dict[Case, list[Call]] = {}

    def judge(self, check: Check[Any], case: Case) -> CaseOutcome:
        log_start = len(self.session.log)
        failure = None
        try:
            check.judge(self.submission, case)
        except Failure as raised:
            failure = raised
        # A check that makes no call has used the lesson's cache, so the earlier calls on this case stand for it.
        if calls := list(dict.fromkeys(self.session.log[log_start:])):
            self._calls[case] = calls
        return CaseOutcome(case, failure, self._calls.get(case, []))
