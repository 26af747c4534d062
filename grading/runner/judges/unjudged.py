"""Decide whether a submission could not be judged, in which case it costs no attempt.

Such a report says what to mend and nothing else. It has no score, verdict, instance or output, and the decision does
not depend on whether any answer was right, so a free upload is never a free graded try.
"""

from grading.lessons import Exercise
from grading.reports import Report
from grading.reports.report import Cause, Symptom
from grading.runner.execution.failures import BEFORE_RUNNING, CallFailure, Skip
from grading.runner.execution.session import WHILE_LOADING, SandboxSession
from grading.runner.judges.harness import Harness
from grading.runner.judges.outcomes import CaseOutcome
from grading.runner.judges.report_builder import ReportBuilder
from grading.runner.judges.scoring import Verdict

MAX_DRAWS = 3  # on which to look for an obstacle that only some inputs meet

# Failures that are about the code's form or its environment, and not about the exercise.
_OBSTACLES = {
    *BEFORE_RUNNING,
    "global-failed",
    "global-in-main",
    "misordered",
    "no-threads",
    "not-allowed",
    "other-version",
    "removed-name",
    "stub-used",
    "wrong-signature",
}


def unjudged_report(hidden: Harness, source: str, verdict: Verdict) -> Report | None:
    """Return the free report of code that met an obstacle, or None if it is graded as usual.

    An error's text may encode the inputs, so the obstacle must be met again on a draw that may be shown.
    """
    obstacle = _obstacle(verdict.session)
    if obstacle is None:
        return None
    if obstacle.message.values.get("function") == WHILE_LOADING:  # it was given no inputs
        return _report(hidden.exercise, verdict, obstacle)
    for number in range(MAX_DRAWS):
        shown = hidden.shown(number).judge(source)
        if obstacle := _obstacle(shown.session):
            return _report(hidden.exercise, shown, obstacle)
    return None


def _obstacle(session: SandboxSession) -> CallFailure | None:
    """Return the main obstacle if every function met one, or any used a name that NumPy has removed.

    Otherwise a function that met none is graded, and keeps its marks.
    """
    obstacles = [failure for failure in session.call_failures.values() if _is_obstacle(failure)]
    if removed := [failure for failure in obstacles if failure.message.id == "removed-name"]:
        return removed[0]
    if not obstacles or len(obstacles) < len(session.called):
        return None
    # A function that is written and cannot run matters more than one that is not written yet.
    return min(obstacles, key=lambda failure: failure.message.id in ("function-missing", "not-implemented"))


def _report(exercise: Exercise, verdict: Verdict, obstacle: CallFailure) -> Report:
    builder = ReportBuilder(exercise, shows_cases=False)
    for check, share in verdict.shares.items():
        outcomes = verdict.outcomes[check]
        blocked = (outcome for outcome in outcomes if isinstance(outcome.failure, CallFailure))
        withheld = CaseOutcome(outcomes[0].case, Skip("same-cause"), [])
        builder.add_check(check.id, share, next(blocked, withheld))
    check_id = next((check.id for check in builder.checks if check.status == "failed"), builder.checks[0].id)
    symptom = Symptom(check=check_id, message=obstacle.message, lines=list(obstacle.lines[-1:]))
    cause = Cause(kind="error", message=obstacle.message, lines=symptom.lines)
    report = builder.build(verdict.session, symptom=symptom, cause=cause, free=obstacle.message)
    return report.model_copy(update={"output": "", "output_bytes": 0})


def _is_obstacle(failure: CallFailure) -> bool:
    return failure.message.id in _OBSTACLES or failure.message.values.get("function") == WHILE_LOADING
