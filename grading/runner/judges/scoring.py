"""Run an exercise's checks on a submission, for a verdict or a pre-check."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from grading.lessons import Exercise
from grading.lessons.code import import_from_lesson
from grading.reports import Report, message
from grading.reports.report import Message
from grading.runner.execution.failures import CallFailure, Failure
from grading.runner.execution.session import SandboxSession
from grading.runner.judges.checks import Case, CaseGenerator, CasesByCheck, Check, generate_cases
from grading.runner.judges.outcomes import CaseOutcome, CheckRunner, OutcomesByCheck, failures_among
from grading.runner.judges.report_builder import ReportBuilder, describe_case
from grading.runner.judges.seeds import PUBLIC_SEED
from grading.runner.judges.submission import Submission


@dataclass(frozen=True)
class Verdict:
    """What the checks found on the hidden draw. A student must not see its cases, failures or output."""

    outcomes: OutcomesByCheck
    crashing_kinds: set[str]  # of case, where the code crashes on only that kind
    mistakes: list[str]
    session: SandboxSession
    named_by: dict[str, list[str]]  # the mistakes, by the id of the check that named them

    @property
    def shares(self) -> dict[Check[Any], float]:
        """Each check's share of the score."""
        total = sum(check.weight for check in self.outcomes)
        return {check: check.weight / total for check in self.outcomes}

    @cached_property
    def failures(self) -> OutcomesByCheck:
        """The checks that did not pass, each with the outcomes that say why."""
        return {check: failed for check, results in self.outcomes.items() if (failed := failures_among(results))}

    @property
    def credits(self) -> dict[str, float]:
        """The part of its share that each failed check earns, by its id, rounded down to a whole percentage."""
        least = {
            check.id: min(outcome.failure.credit for outcome in self.outcomes[check] if outcome.failure)
            for check in self.failures
        }
        return {name: min(math.floor(100 * credit + 1e-9), 99) / 100 for name, credit in least.items() if credit > 0}

    @property
    def leading_check(self) -> Check[Any]:
        """The first check with the most informative failure."""
        return max(self.failures, key=lambda check: self.failures[check][0].informativeness)


def find_checks(lesson_folder: Path, exercise: Exercise) -> list[Check[Any]]:
    """Import the exercise's checks.py, and return its checks."""
    module = import_from_lesson(lesson_folder, f"{exercise.package}.checks")
    checks = [value for value in vars(module).values() if isinstance(value, Check)]
    if not checks:
        raise LookupError("checks.py defines no check")
    for check in checks:
        if f"check:{check.id}" not in exercise.messages:
            raise LookupError(f"exercise.toml has no title for {check.id} under [checks]")
    return checks


def draw_all(checks: list[Check[Any]], seed: int) -> CasesByCheck:
    """Draw the cases of every check. Checks with the same generator share their cases."""
    drawn = {generator: _draw(generator, seed) for generator in dict.fromkeys(check.cases for check in checks)}
    return {check: drawn[check.cases] for check in checks}


def case_descriptions(checks: list[Check[Any]]) -> list[Message]:
    """Return the description of every graded and small case of the public seed."""
    generators = dict.fromkeys(generator for check in checks for generator in (check.cases, check.small) if generator)
    return [describe_case(case) for generator in generators for case in _draw(generator, PUBLIC_SEED)]


def _draw(generator: CaseGenerator[Any], seed: int) -> list[Case]:
    cases = generate_cases(generator, seed)
    if not cases:
        raise ValueError("a check has no cases")
    return cases


def judge_all(cases: CasesByCheck, exercise: Exercise, session: SandboxSession) -> Verdict:
    """Run every check on all its cases."""
    runner = CheckRunner(session)
    outcomes = {check: [runner.judge(check, case) for case in drawn] for check, drawn in cases.items()}
    crashing_kinds = _charge_isolated_crashes_once(outcomes)
    named_by = {check.id: _name_mistakes(check, runner.submission, outcomes[check]) for check in outcomes}
    mistakes = [name for names in named_by.values() for name in names]
    if unknown := set(mistakes) - set(exercise.mistakes):
        raise LookupError(f"exercise.toml has no [mistakes.{unknown.pop()}]")
    return Verdict(outcomes, crashing_kinds, mistakes, session, named_by)


def run_precheck(cases: CasesByCheck, exercise: Exercise, session: SandboxSession) -> Report:
    """Run each check on its first case. The report says which fail, and explains only unusable answers."""
    runner = CheckRunner(session)
    failed_checks = []
    unusable: dict[str, CaseOutcome] = {}
    for check, drawn in cases.items():
        outcome = runner.judge(check, drawn[0])
        if outcome.failure:
            failed_checks.append(check.id)
        for function, failure in session.call_failures.items():
            unusable.setdefault(function, replace(outcome, failure=failure))
    builder = ReportBuilder(exercise)
    functions = [function for function in exercise.functions if function in session.called]
    for function in functions:
        builder.add_check(function, 1 / len(functions), unusable.get(function))
    return builder.build(
        session,
        notes=[message("precheck-scope"), *session.notes],
        score=0.0 if failed_checks else 1.0,
        precheck=True,
        wrong_in_precheck=failed_checks,
    )


def _charge_isolated_crashes_once(outcomes: OutcomesByCheck) -> set[str]:
    """Where the code crashes on only one kind of case, clear that failure from all checks but one. Return such kinds.

    The crash then costs what a wrong answer would: the check that the case is meant for, or else the heaviest.
    """
    isolated = set()
    for generator in {check.cases for check in outcomes}:
        results = [(check, outcome) for check in outcomes if check.cases == generator for outcome in outcomes[check]]
        crashes = [(check, outcome) for check, outcome in results if isinstance(outcome.failure, CallFailure)]
        kinds = {outcome.case.kind for _, outcome in results}
        crashing_kinds = {outcome.case.kind for _, outcome in crashes}
        if len(crashing_kinds) != 1 or len(kinds) < 3:
            continue
        isolated |= crashing_kinds
        charged, crash = max(crashes, key=lambda pair: _relevance(*pair))
        for check, outcome in crashes:
            is_same_crash = outcome.failure and crash.failure and outcome.failure.message == crash.failure.message
            if is_same_crash and check is not charged:
                outcomes[check][outcomes[check].index(outcome)] = replace(outcome, failure=None)
    return isolated


def _relevance(check: Check[Any], outcome: CaseOutcome) -> tuple[bool, float]:
    return check.id == getattr(outcome.case, "_tests", ""), check.weight


def _name_mistakes(check: Check[Any], submission: Submission, outcomes: list[CaseOutcome]) -> list[str]:
    """Return the mistake that every failing case names, if they agree, and those that the check diagnoses."""
    suggested = {outcome.failure.mistake for outcome in outcomes if outcome.failure and outcome.is_wrong}
    mistakes = [mistake for mistake in suggested if mistake and len(suggested) == 1]
    if suggested and check.diagnose:
        with suppress(Failure):  # a missing answer explains nothing
            mistakes += check.diagnose(submission, [outcome.case for outcome in outcomes])
    return mistakes
