"""Name a mistake by running the author's wrong solution on the same cases, and comparing what comes back."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from grading.lessons import Exercise
from grading.lessons.exercise_files import mistake_file, solution_source, source_with_imports_inlined
from grading.reports.report import SkippedRange
from grading.runner.execution.calls import Call
from grading.runner.execution.failures import SYNTAX_ERRORS
from grading.runner.execution.session import SandboxSession
from grading.runner.judges.checks import Case, Check
from grading.runner.judges.comparing import agree
from grading.runner.judges.outcomes import CaseOutcome, CheckRunner, OutcomesByCheck
from grading.sandbox import wire
from grading.text import LessonError, Problem
from grading.text.translation import _

MAX_KEPT_BYTES = 10_000  # of one result


class WrongSolutionRunner(CheckRunner):
    """Keeps a wrong solution's outcomes with a built-in judge's cases, which the next submission will meet too."""

    def __init__(self, session: SandboxSession, source: str) -> None:
        super().__init__(session)
        self._source = source

    def judge(self, check: Check[Any], case: Case) -> CaseOutcome:
        if not check.owner:
            return super().judge(check, case)
        kept: dict[tuple[str, str], CaseOutcome] = vars(case).setdefault("_wrong_outcomes", {})
        if outcome := kept.get((self._source, check.id)):
            return outcome
        outcome = super().judge(check, case)
        if not self.session.syntax_errors and len(outcome.calls) == 1 and _is_small_result(outcome.calls[0]):
            # A traceback or a process would keep the whole session alive.
            failure = outcome.failure and outcome.failure.with_traceback(None)
            kept[self._source, check.id] = CaseOutcome(case, failure, [replace(outcome.calls[0], process=None)])
        return outcome


def _is_small_result(call: Call) -> bool:
    try:
        return not call.failure and len(wire.encode(call.value, exact=True)) <= MAX_KEPT_BYTES
    except wire.WireError:
        return False


def wrong_solution_source(lesson_folder: Path, exercise: Exercise, mistake: str) -> str:
    """Return the model solution followed by the mistake's file, which replaces some of its functions."""
    overrides = source_with_imports_inlined(mistake_file(lesson_folder / exercise.package, mistake), exercise)
    return f"{solution_source(lesson_folder, exercise)}\n# %%\n{overrides}"


def place_in_mistake_file(lesson_folder: Path, exercise: Exercise, line: int) -> str:
    """Return the place in the mistake's file of a line of `wrong_solution_source`, or "" if it is in the solution."""
    line -= solution_source(lesson_folder, exercise).count("\n") + 2
    return f"line {line}" if line > 0 else ""


def syntax_problem(
    lesson_folder: Path, exercise: Exercise, mistake: str, skipped: list[SkippedRange]
) -> Problem | None:
    """Return the first syntax error in a mistake's file. Unreported, it would leave the correct function in place."""
    for part in skipped:
        line = part.reason.values.get("line")
        place = place_in_mistake_file(lesson_folder, exercise, line if isinstance(line, int) else part.first_line)
        if place and part.reason.id in SYNTAX_ERRORS:
            why = _("Python cannot read this line")
            return Problem(mistake_file(lesson_folder / exercise.package, mistake), place, why)
    return None


def matching_mistakes(
    lesson_folder: Path, exercise: Exercise, outcomes: OutcomesByCheck, open_session: Callable[[str], SandboxSession]
) -> dict[str, str]:
    """Return, by each failed check's id, the mistake whose wrong solution fails the same cases with the same results.

    Where several do, the one that explains most checks is named, and of those the nearest. In a tie, none is.
    """
    failed = [check for check in outcomes if _has_comparable_failures(outcomes[check])]
    explained: dict[str, dict[Check[Any], float]] = {}  # each mistake's distance, where it is finite
    for name, mistake in exercise.mistakes.items():
        if not (mistake.has_code and failed):
            continue
        source = wrong_solution_source(lesson_folder, exercise, name)
        with closing(open_session(source)) as session:
            runner = WrongSolutionRunner(session, source)
            distances = {check: _distance(name, runner, check, outcomes[check], exercise) for check in failed}
        explained[name] = {check: round(distance, 3) for check, distance in distances.items() if distance < math.inf}
        if problem := syntax_problem(lesson_folder, exercise, name, session.skipped):
            raise LessonError([problem])
    named = {}
    for check in failed:
        ranks = {name: (-len(checks), checks[check]) for name, checks in explained.items() if check in checks}
        best = [name for name, rank in ranks.items() if rank == min(ranks.values())]
        if len(best) == 1:
            named[check.id] = best[0]
    return named


def _has_comparable_failures(outcomes: list[CaseOutcome]) -> bool:
    """Whether some cases fail, each with a value or an exception. A timeout or a missing function has neither."""
    wrong = [outcome for outcome in outcomes if outcome.is_wrong]
    if not wrong or not all(outcome.calls for outcome in wrong):
        return False
    return all(call.failure.message.id == "exception" for outcome in wrong for call in outcome.calls if call.failure)


def _distance(
    mistake: str, runner: CheckRunner, check: Check[Any], outcomes: list[CaseOutcome], exercise: Exercise
) -> float:
    if (not check.owner or check.owner.matches_by_calls) and _fails_alike(runner, check, outcomes, exercise):
        return 0
    return check.distance(mistake, outcomes, partial(runner.judge, check)) if check.distance else math.inf


def _fails_alike(runner: CheckRunner, check: Check[Any], outcomes: list[CaseOutcome], exercise: Exercise) -> bool:
    # The cases that passed count too: where there are few possible answers, any two wrong ones agree.
    for student in sorted(outcomes, key=lambda outcome: not outcome.is_wrong):
        mistaken = runner.judge(check, student.case)
        if mistaken.is_wrong != student.is_wrong:
            return False
        if student.is_wrong:
            # Only the last calls: the lesson may have cached the student's earlier ones during another check.
            calls = mistaken.calls[-len(student.calls) :]
            if len(calls) != len(student.calls):
                return False
            if not all(_same_result(*pair, exercise.tolerance) for pair in zip(student.calls, calls, strict=True)):
                return False
    return True


def _same_result(student: Call, mistaken: Call, tolerance: float) -> bool:
    if student.name != mistaken.name:
        return False
    if student.failure or mistaken.failure:
        return bool(student.failure and mistaken.failure and student.failure.message == mistaken.failure.message)
    return student.stays_in_sandbox or agree(student.value, mistaken.value, tolerance)
