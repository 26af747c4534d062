"""Choose the symptom: the measured fact that a failing report leads with."""

from contextlib import suppress

from grading.reports import message
from grading.reports.report import Message, Symptom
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
    blames_nan = is_complete and not verdict.mistakes and _nan_goes_with_failure(outcomes[check])
    if origin := _origin_of_non_finite(outcome, blames_nan=blames_nan):
        return Symptom(check=check.id, message=origin, detail=failure.message, lines=[int(origin.values["line"])])
    if isinstance(failure, CallFailure):
        if outcome.case.kind in verdict.crashing_kinds:
            detail = describe_case(outcome.case)
            return Symptom(check=check.id, message=message("fails-on-one-kind"), detail=detail, lines=lines)
    elif check.observe and is_complete:
        with suppress(Failure):
            for observed in check.observe(submission, [result.case for result in outcomes[check]]):
                return Symptom(check=check.id, message=observed.message, detail=failure.message)
    return Symptom(check=check.id, message=failure.message, lines=lines)


def _origin_of_non_finite(outcome: CaseOutcome, *, blames_nan: bool) -> Message | None:
    """Return a message that names the line which first made a NaN or an infinity, if that explains the failure.

    Correct code makes and discards NaNs too, so one counts only if it is in the result, or with `blames_nan`.
    """
    is_in_result = outcome.failure_id == "not-finite"
    for call in outcome.calls:
        if is_in_result and call.facts.inf_line and not call.facts.nan_line:
            return message("made-infinity", line=call.facts.inf_line)
        if call.facts.nan_line and (is_in_result or blames_nan):
            return message("made-nan", line=call.facts.nan_line)
    return None


def _nan_goes_with_failure(outcomes: list[CaseOutcome]) -> bool:
    return all(_made_nan(outcome) == bool(outcome.failure) for outcome in outcomes)


def _made_nan(outcome: CaseOutcome) -> bool:
    return any(call.facts.nan_line for call in outcome.calls)
