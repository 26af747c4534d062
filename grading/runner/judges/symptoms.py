"""Choose the symptom: the measured fact that a failing report leads with."""

from contextlib import suppress

from grading.reports import message
from grading.reports.report import Symptom
from grading.runner.execution.failures import CallFailure, Failure
from grading.runner.judges.outcomes import CaseOutcome, OutcomesByCheck
from grading.runner.judges.report_builder import describe_case
from grading.runner.judges.scoring import Verdict
from grading.runner.judges.submission import Submission


def leading_symptom(
    outcomes: OutcomesByCheck, submission: Submission, verdict: Verdict, *, is_complete: bool
) -> Symptom:
    """Return the symptom of the most informative failure. Unless `is_complete`, not every case was run."""
    failed = [(check, outcome, outcome.failure) for check in outcomes for outcome in outcomes[check] if outcome.failure]
    check, outcome, failure = max(failed, key=lambda entry: entry[1].informativeness)
    lines = list(failure.lines[-1:])
    if origin := origin_of_non_finite(outcome):
        name, line = origin
        return Symptom(check=check.id, message=message(name, line=line), detail=failure.message, lines=[line])
    if isinstance(failure, CallFailure):
        if outcome.case.kind in verdict.crashing_kinds:
            detail = describe_case(outcome.case)
            return Symptom(check=check.id, message=message("fails-on-one-kind"), detail=detail, lines=lines)
    elif check.observe and is_complete:
        with suppress(Failure):
            for observed in check.observe(submission, [result.case for result in outcomes[check]]):
                return Symptom(check=check.id, message=observed.message, detail=failure.message)
    return Symptom(check=check.id, message=failure.message, lines=lines)


def origin_of_non_finite(outcome: CaseOutcome) -> tuple[str, int] | None:
    """Return a message's id and the line that first made a NaN or an infinity, if the result has one."""
    for call in outcome.calls if outcome.failure_id == "not-finite" else ():
        if call.facts.nan_line:
            return "made-nan", call.facts.nan_line
        if call.facts.inf_line:
            return "made-infinity", call.facts.inf_line
    return None
