"""Run an exercise's checks on a submission, and write down what happened."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from grading.lessons import Exercise
from grading.lessons.code import import_from_lesson
from grading.reports import Report, message
from grading.reports.report import Message
from grading.runner.checks import CallFailure, Case, Check, Failure
from grading.runner.outcomes import Bench, Outcome, draw
from grading.runner.session import Session
from grading.runner.submission import Submission
from grading.runner.symptoms import leading_symptom
from grading.runner.writing import Writer, describe

PUBLIC_SEED = 0
# These are about the setting in which the code runs, or its form, and not about the exercise.
FREE_CAUSES = {"misordered", "module-missing", "newer-python", "pasted-character", "removed-name"}

Cases = dict[Check[Any], list[Case]]


def find_checks(lesson_folder: Path, exercise: Exercise) -> list[Check[Any]]:
    module = import_from_lesson(lesson_folder, f"{exercise.package}.checks")
    checks = [value for value in vars(module).values() if isinstance(value, Check)]
    if not checks:
        raise LookupError("checks.py defines no check")
    for check in checks:
        if f"check:{check.id}" not in exercise.messages:
            raise LookupError(f"exercise.toml has no title for {check.id} under [checks]")
    return checks


def warm_up(checks: list[Check[Any]]) -> None:
    draw(checks[0].cases, PUBLIC_SEED)  # loads the lesson's data


def draw_all(checks: list[Check[Any]], seed: int) -> Cases:
    drawn = {cases: draw(cases, seed) for cases in dict.fromkeys(check.cases for check in checks)}
    return {check: drawn[check.cases] for check in checks}


def case_descriptions(checks: list[Check[Any]]) -> list[Message]:
    draws = dict.fromkeys(cases for check in checks for cases in (check.cases, check.small) if cases)
    return [describe(case) for cases in draws for case in draw(cases, PUBLIC_SEED)]


@np.errstate(all="ignore")  # absurd answers overflow, and then fail their checks
def judge_all(
    cases: Cases, exercise: Exercise, session: Session, match: Callable[[dict[Check[Any], list[Outcome]]], list[str]]
) -> Report:
    """`match` names the wrong solutions that have these outcomes. It is asked once the session is closed."""
    bench, writer, mistakes = Bench(session), Writer(exercise), []
    outcomes = {check: bench.judge_each(check, own) for check, own in cases.items()}
    isolated = _charge_isolated_crashes_once(outcomes)
    total = sum(check.weight for check in cases)
    for check, own in outcomes.items():
        failed = [each for each in own if each.is_wrong] or [each for each in own if each.failure]
        failing = {index: each.failure.shortfall for index, each in enumerate(own) if each.failure and each.is_wrong}
        writer.add(check.id, check.weight / total, next(iter(failed), None), failing=failing)
        mistakes += _mistakes(check, bench.submission, own)
    if unknown := set(mistakes) - set(exercise.mistakes):
        raise LookupError(f"exercise.toml has no [mistakes.{unknown.pop()}]")
    symptom = leading_symptom(outcomes, bench.submission, isolated, is_named=bool(mistakes))
    free = _why_it_is_free(cases, session)
    report = writer.report(session, symptom=symptom, free=free)
    session.close()  # a fork server has one child at a time
    return report.model_copy(update={"mistakes": list(dict.fromkeys(mistakes + match(outcomes)))})


@np.errstate(all="ignore")
def precheck(cases: Cases, exercise: Exercise, session: Session) -> Report:
    """Try each check on its first case. Say which fail, and keep quiet about why."""
    bench, writer, wrong = Bench(session), Writer(exercise), []
    met: dict[str, Outcome] = {}
    for check, (case, *_others) in cases.items():
        outcome = bench.judge(check, case)
        wrong += [check.id] * bool(outcome.failure)
        met = {name: replace(outcome, failure=failure) for name, failure in session.unusable.items()} | met
    functions = [function for function in exercise.functions if function in session.called]
    for function in functions:
        writer.add(function, 1 / len(functions), met.get(function))
    return writer.report(
        session, score=float(not wrong), precheck=True, wrong_in_precheck=wrong, notes=[message("precheck-scope")]
    )


def _charge_isolated_crashes_once(outcomes: dict[Check[Any], list[Outcome]]) -> set[Case]:
    """No answer on one kind of case costs what a wrong one there would: the check that the case is for."""
    isolated = set()
    for cases in {check.cases for check in outcomes}:
        sharing = {check: own for check, own in outcomes.items() if check.cases == cases}
        crashes = [
            (check, each) for check, own in sharing.items() for each in own if isinstance(each.failure, CallFailure)
        ]
        kinds = {each.case.kind for own in sharing.values() for each in own}
        if len({each.case.kind for _check, each in crashes}) != 1 or len(kinds) < 3:
            continue
        charged, crash = max(
            crashes, key=lambda pair: (pair[0].id == getattr(pair[1].case, "_tests", ""), pair[0].weight)
        )
        isolated |= {each.case for _check, each in crashes}
        for check, each in crashes:
            if (
                check is not charged
                and each.failure
                and crash.failure
                and each.failure.message == crash.failure.message
            ):
                outcomes[check] = [
                    replace(other, failure=None) if other is each else other for other in outcomes[check]
                ]
    return isolated


def _mistakes(check: Check[Any], submission: Submission, outcomes: list[Outcome]) -> list[str]:
    """A mistake is named only if it explains every failing case."""
    votes = {each.failure.mistake for each in outcomes if each.failure and each.is_wrong}
    named = [mistake for mistake in votes if mistake and len(votes) == 1]
    if votes and check.diagnose:
        with contextlib.suppress(Failure):  # an answer that is missing explains nothing
            named += check.diagnose(submission, [each.case for each in outcomes])
    return named


def _why_it_is_free(cases: Cases, session: Session) -> Message | None:
    cause = next((each.message for each in session.unusable.values() if each.message.id in FREE_CAUSES), None)
    if cause is None or cause.id != "misordered":
        return cause
    function = str(cause.values["function"])
    bench = Bench(session, {function: str(cause.values["found"]).split(", ")})
    outcomes = (bench.judge(check, case) for check, own in cases.items() for case in own)
    is_right = not any(each.failure for each in outcomes if any(call.function == function for call in each.calls))
    return message("right-but-misordered", **cause.values) if is_right else cause
