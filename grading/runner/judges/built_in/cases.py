"""Turn an author's examples and generators into cases, each with what the model solution returns on it."""

from contextlib import closing
from functools import lru_cache
from typing import Any

import numpy as np

from grading.reports import message
from grading.runner.execution.author import AuthorSandbox, word_in_both_languages
from grading.runner.execution.failures import CallFailure, Failure
from grading.runner.execution.session import Call, SandboxSession
from grading.runner.judges.call_plans import CallPlan, draw_plans, variable_name
from grading.runner.judges.checks import Case
from grading.runner.judges.seeds import CODE_SEED
from grading.sandbox.libraries import is_allowed_module
from grading.sandbox.wire import Handle, is_table, unserializable_types
from grading.text import Bilingual, LessonError
from grading.text.tables import read_text
from grading.text.translation import _

MAX_SMALL_SIZE = 250  # values, in a case that is written out
MAX_SMALL_CASES = 24
SMALL_DRAWS = 3
KEPT_DRAWS = 8  # of up to 16 MB each
_CALLER_ERRORS = ("wrong-signature", "function-missing", "function-misnamed")


@lru_cache(KEPT_DRAWS)
def _kept_draw(_version: str, _seed: int) -> list[Case]:
    """Return the list that holds a draw's cases, empty at first. A course's submissions all meet the same few draws."""
    return []


class SolvedCases:
    def __init__(self, author: AuthorSandbox) -> None:
        self._author = author
        self._exercise = author.exercise
        self._version = author.exercise.model_copy(update={"mistakes": {}}).model_dump_json()

    def graded(self, function: str, rng: np.random.Generator) -> list[Case]:
        seed = int(rng.integers(2**62))
        solved = _kept_draw(self._version, seed)
        if not solved:
            plans = draw_plans(self._author, seed)
            solved[:] = self._solve(plans, seed, _held_back(plans))
        cases = [case for case in solved if case._plan.function == function]
        if all(case._expected is None for case in cases):
            reason = _("%(function)s returns nothing to compare. Is a return missing?", function=function)
            raise self._author.error("solution.py", "", reason)
        return cases

    def small(self, function: str, rng: np.random.Generator) -> list[Case]:
        """Return the author's small inputs, smallest first."""
        seed = int(rng.integers(2**62))
        plans = [plan for plan in draw_plans(self._author, seed) if plan.function == function]
        if any(plan.is_drawn for plan in plans):
            more = (plan for extra in range(1, SMALL_DRAWS) for plan in draw_plans(self._author, seed + extra))
            plans += [plan for plan in more if plan.function == function and plan.is_drawn]
            plans.sort(key=lambda plan: (plan.is_drawn, plan.size))
        held_back = _held_back(plans)
        shown = [plan for plan in plans if plan.example not in held_back]
        small = [plan for plan in shown if plan.stands_alone or plan.size <= MAX_SMALL_SIZE]
        return self._solve(small[:MAX_SMALL_CASES], seed, held_back)

    def solve_shrunk(self, plan: CallPlan, values: dict[str, Any]) -> Case:
        """Return the case of a plan with a part of its values, or raise LessonError."""
        plan = plan.model_copy(update={"values": values, "example": 0, "is_drawn": True, "stands_alone": False})
        (case,) = self._solve([plan], CODE_SEED, set())
        case._description = message("case:smaller")
        return case

    def _solve(self, plans: list[CallPlan], seed: int, held_back: set[int]) -> list[Case]:
        """Run the solution on the plans. Its seed is not the submission's, so a random result fails `lesson check`."""
        author = self._author
        cases = []
        source = read_text(author.folder / "solution.py")
        with closing(
            SandboxSession(author.server, self._exercise, source, seed, author.interrupt, author.files)
        ) as session:
            for plan in plans:
                try:
                    expected = run_plan(plan, session).value
                except Failure as failure:
                    raise self._lesson_error(plan, failure) from failure
                self._require_comparable(plan, expected)
                cases.append(self._case(plan, expected, is_held_back=plan.example in held_back))
        return cases

    def _case(self, plan: CallPlan, expected: Any, *, is_held_back: bool) -> Case:
        values = {variable_name(name): value for name, value in plan.values.items()}
        private = {"_plan": plan, "_expected": expected, "_is_held_back": is_held_back}
        if is_held_back:
            return Case("held-back", **private, _call="", _description=message("case:held-back"))
        if not plan.stands_alone:
            return Case("drawn", **values, **private, _call=plan.as_source(), _description=message("case:drawn-inputs"))
        text = self._exercise.examples[plan.example - 1]
        description = message("case:example-call", call=" ".join(text.split()))
        shown = values if plan.size <= MAX_SMALL_SIZE else {}
        return Case("example", **shown, **private, _call=text, _description=description)

    def _require_comparable(self, plan: CallPlan, expected: Any) -> None:
        for name in unserializable_types(expected):
            reason = _(
                "the result holds an object of type %(type)s, which cannot be compared; ask for numbers, text, "
                "arrays or tables, as in Model(3).fit(X, y).predict(X)",
                type=name,
            )
            raise self._author.error(*_origin(plan), reason)
        if any(map(is_table, plan.values.values())) and not is_allowed_module("pandas", self._exercise.libraries):
            raise self._author.error("exercise.toml", "libraries", _("must list pandas, since an argument is a table"))

    def _lesson_error(self, plan: CallPlan, failure: Failure) -> LessonError:
        """Return the error for a plan on which the solution fails. It blames the call or the solution."""
        cause = Bilingual(*word_in_both_languages(failure.message, self._exercise))
        if failure.message.id in _CALLER_ERRORS or (failure.message.id == "exception" and not failure.lines):
            reason = _("does not fit the solution. %(error)s", error=failure.message.values.get("error") or cause)
            return self._author.error(*_origin(plan), reason)
        if plan.example:
            reason = _("with example %(number)s: %(error)s", number=plan.example, error=cause)
        else:
            reason = _("with a drawn input: %(error)s", error=cause)
        return self._author.error("solution.py", f"line {failure.lines[-1]}" if failure.lines else "", reason)


def _origin(plan: CallPlan) -> tuple[str, str]:
    """Return the file that the plan comes from, and the place in it."""
    return ("exercise.toml", f"examples {plan.example}") if plan.example else ("inputs.py", "")


def _held_back(plans: list[CallPlan]) -> set[int]:
    """Return the examples that no report shows: the last of each function that has only fixed examples.

    Otherwise a student could pass by copying the expected results out of reports.
    """
    by_function: dict[str, list[CallPlan]] = {}
    for plan in plans:
        by_function.setdefault(plan.function, []).append(plan)
    fixed = [group for group in by_function.values() if not any(plan.is_drawn for plan in group)]
    return {group[-1].example for group in fixed if len(group) > 1}


def run_plan(plan: CallPlan, session: SandboxSession, result_names: tuple[str, ...] = ()) -> Call:
    """Make the plan's calls, and return the last. The results of the others stay in the sandbox."""
    made: list[Call] = []

    def resolve(argument: str | int) -> Any:
        if isinstance(argument, str):
            return plan.values[argument]
        number = made[argument].value
        return Handle(number if type(number) is int else -1)

    for step in plan.steps:
        call = Call(
            step.function,
            None if step.arguments is None else tuple(map(resolve, step.arguments)),
            {name: resolve(value) for name, value in step.keywords.items()},
            member=step.member,
            stays_in_sandbox=step is not plan.steps[-1],
            owner=None if step.owner is None else made[step.owner],
            result_names=result_names if len(result_names) > 1 else (),
        )
        try:
            made.append(session.run(call))
        except CallFailure as failure:
            session.call_failures.setdefault(step.function, failure)
            raise
    return made[-1]
