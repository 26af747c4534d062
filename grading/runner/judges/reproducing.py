"""Report a verdict without revealing the hidden draw, by making the code fail again on a draw that may be shown.

Whatever the code prints, raises or returns may encode its inputs. So a report takes from the hidden draw only which
checks failed, the named mistakes, a judge's notes and, where no shown draw fails, the kind of case and a rounded
shortfall.
"""

import math
from contextlib import closing
from typing import Any

import numpy as np

from grading.reports import Report, message
from grading.reports.report import NOT_REPRODUCED, CheckResult, Message, Symptom
from grading.runner.execution.failures import CallFailure
from grading.runner.execution.session import SandboxSession
from grading.runner.judges.checks import Check
from grading.runner.judges.harness import Harness
from grading.runner.judges.outcomes import CaseOutcome, CheckRunner, failures_among
from grading.runner.judges.report_builder import ReportBuilder, describe_case
from grading.runner.judges.scoring import Verdict
from grading.runner.judges.symptoms import leading_symptom
from grading.runner.judges.unjudged import unjudged_report

MAX_SHOWN_DRAWS = 6
SEARCH_SECONDS = 10  # no further draw is tried after this long
QUICK_SECONDS = 2  # slower code is run only until it fails; code that ran out of time is stopped after this long

_OUT_OF_TIME = ("out-of-time", "no-time-left")


@np.errstate(all="ignore")  # absurd answers overflow, and then fail their checks
def report_verdict(hidden: Harness, source: str, verdict: Verdict) -> Report:
    """Return the verdict's report. Passing code is not run again, unless it had something to show."""
    if verdict.failures:
        return unjudged_report(hidden, source, verdict) or _report_failure(hidden, source, verdict)
    builder = ReportBuilder(hidden.exercise)
    for check, share in verdict.shares.items():
        builder.add_check(check.id, share, None)
    if not (verdict.session.output.size or verdict.session.stubbed_libraries):
        return builder.build(verdict.session, verdict.session.notes)
    shown = hidden.shown(0)
    with closing(shown.open_session(source)) as session:
        runner = CheckRunner(session)
        for check, cases in shown.cases.items():
            runner.judge(check, cases[0])
    return builder.build(session, verdict.session.notes)


def _report_failure(hidden: Harness, source: str, verdict: Verdict) -> Report:
    """Report on the first shown draw that fails the leading check, or else on the last that was tried."""
    lead = verdict.leading_check
    ran_out_of_time = verdict.failures[lead][0].failure_id == "out-of-time"
    number = 0
    seconds = 0.0
    while True:
        shown = hidden.shown(number)
        with closing(shown.open_session(source)) as session:
            if ran_out_of_time:
                session.cut_calls_at(QUICK_SECONDS)
            rerun = _Rerun(shown, session, verdict)
            has_failed = rerun.fails(lead)
            seconds += session.seconds
            if has_failed or number + 1 == MAX_SHOWN_DRAWS or seconds > SEARCH_SECONDS:
                is_cut_short = ran_out_of_time and has_failed and hidden.exercise.limits.call_seconds > QUICK_SECONDS
                notes = [message("stopped-sooner", seconds=QUICK_SECONDS)] if is_cut_short else []
                return rerun.report([*verdict.session.notes, *notes]).model_copy(update={"shown_draw": number})
        number += 1


class _Rerun:
    """The checks that failed on the hidden draw, run on a shown one."""

    def __init__(self, shown: Harness, session: SandboxSession, verdict: Verdict) -> None:
        self._shown = shown
        self._session = session
        self._verdict = verdict
        self._runner = CheckRunner(session)
        # By each case's place in the draw.
        self._outcomes: dict[Check[Any], dict[int, CaseOutcome]] = {check: {} for check in verdict.failures}

    def fails(self, check: Check[Any]) -> bool:
        """Run the check on the kinds of case that failed on the hidden draw, until one fails here."""
        hidden = self._verdict.failures[check]
        kinds = {outcome.case.kind for outcome in hidden}
        for index, case in enumerate(self._shown.cases[check]):
            if case.kind in kinds:
                outcome = self._judge(check, index)
                if outcome.is_wrong or (outcome.failure and not hidden[0].is_wrong):
                    return True
        return False

    def report(self, notes: list[Message]) -> Report:
        verdict = self._verdict
        reproduced = [check for check in verdict.failures if self.fails(check)]
        is_complete = verdict.session.seconds < QUICK_SECONDS and not self._session.was_stopped
        if is_complete:
            for check in reproduced:
                self._judge_other_kinds(check)
        outcomes = {check: dict(sorted(self._outcomes[check].items())) for check in reproduced}

        builder = ReportBuilder(self._shown.exercise)
        for check, share in verdict.shares.items():
            if check in outcomes:
                shown = failures_among(outcomes[check].values())[0]
                mistakes = verdict.named_by[check.id]
                builder.add_check(check.id, share, shown, failing=_shortfalls(outcomes[check]), mistakes=mistakes)
            elif check in verdict.failures:
                self._add_hidden_failure(builder, check, share)
            else:
                builder.add_check(check.id, share, None)

        builder.give_credit(verdict.credits)

        lead = verdict.leading_check
        if lead in outcomes:
            listed = {check: list(by_index.values()) for check, by_index in outcomes.items()}
            symptom = leading_symptom(listed, self._runner.submission, verdict, is_complete=is_complete)
        else:
            hidden = _without_details(verdict.failures[lead][0])
            symptom = Symptom(check=lead.id, message=hidden, detail=message(NOT_REPRODUCED))
        return builder.build(self._session, notes, symptom=symptom, mistakes=verdict.mistakes)

    def _judge(self, check: Check[Any], index: int) -> CaseOutcome:
        if index not in self._outcomes[check]:
            self._outcomes[check][index] = self._runner.judge(check, self._shown.cases[check][index])
        return self._outcomes[check][index]

    def _judge_other_kinds(self, check: Check[Any]) -> None:
        """Run the check on its remaining cases, but not where a crash has been charged to another check."""
        own_kinds = {outcome.case.kind for outcome in self._verdict.failures[check]}
        for index, case in enumerate(self._shown.cases[check]):
            if case.kind in own_kinds or case.kind not in self._verdict.crashing_kinds:
                self._judge(check, index)

    def _add_hidden_failure(self, builder: ReportBuilder, check: Check[Any], share: float) -> None:
        hidden = self._verdict.failures[check][0]
        alike = next((case for case in self._shown.cases[check] if case.kind == hidden.case.kind), None)
        result = CheckResult(
            id=check.id,
            status="failed" if hidden.is_wrong else "skipped",
            share=share,
            message=_without_details(hidden),
            case=describe_case(alike) if alike and hidden.is_wrong else None,
        )
        builder.checks.append(result)


def _shortfalls(outcomes: dict[int, CaseOutcome]) -> dict[int, float | None]:
    return {
        index: outcome.failure.shortfall for index, outcome in outcomes.items() if outcome.failure and outcome.is_wrong
    }


def _without_details(hidden: CaseOutcome) -> Message:
    """Return a message about a failure on the hidden draw, in which the code has chosen no text and no exact number."""
    failure = hidden.failure
    if failure is None or not hidden.is_wrong:
        return message("hidden-not-judged")
    if hidden.failure_id in _OUT_OF_TIME:
        return failure.message
    if isinstance(failure, CallFailure):
        return message("hidden-no-answer")
    if failure.shortfall and failure.shortfall < 1:
        return message("hidden-falls-short", percent=math.ceil(1000 * failure.shortfall) / 10)
    return message("hidden-wrong-answer")
