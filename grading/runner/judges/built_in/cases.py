"""Turn an author's examples and generators into cases, each with what the model solution returns on it."""

from contextlib import closing
from functools import lru_cache
from typing import Any

import numpy as np

from grading.lessons.content import Judging
from grading.reports import message
from grading.runner.execution.author import AuthorSandbox, word_in_both_languages
from grading.runner.execution.failures import Failure
from grading.runner.judges.built_in.similar.choosing import Solved, similar_inputs
from grading.runner.judges.call_plans import CallPlan, draw_plans, run_plan, variable_name
from grading.runner.judges.checks import Case
from grading.runner.judges.seeds import CODE_SEED
from grading.sandbox.libraries import is_allowed_module
from grading.sandbox.wire import encode, is_table, unserializable_types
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
        cases = [case for case in self._draw(int(rng.integers(2**62))) if case._plan.function == function]
        if all(case._expected is None for case in cases):
            reason = _("%(function)s returns nothing to compare. Is a return missing?", function=function)
            raise self._author.error("solution.py", "", reason)
        return cases

    def small(self, function: str, rng: np.random.Generator) -> list[Case]:
        """Return the author's small inputs, smallest first, and then those drawn like them."""
        seed = int(rng.integers(2**62))
        plans = [plan for plan in draw_plans(self._author, seed) if plan.function == function]
        if any(plan.is_drawn for plan in plans):
            more = (plan for extra in range(1, SMALL_DRAWS) for plan in draw_plans(self._author, seed + extra))
            plans += [plan for plan in more if plan.function == function and plan.is_drawn]
            plans.sort(key=lambda plan: (plan.is_drawn, plan.size))
        small = [plan for plan in plans if plan.stands_alone or plan.size <= MAX_SMALL_SIZE][:MAX_SMALL_CASES]
        cases, seconds = self._solve(small, seed)
        if not any(plan.is_drawn for plan in plans):
            cases += self._similar([case for case in cases if case._plan.size <= MAX_SMALL_SIZE], seed, seconds)
        return cases

    def solve_shrunk(self, plan: CallPlan, values: dict[str, Any]) -> Case:
        """Return the case of a plan with a part of its values, or raise LessonError."""
        (case,), _seconds = self._solve([plan.with_values(values)], CODE_SEED)
        case._description = message("case:smaller")
        return case

    def _draw(self, seed: int) -> list[Case]:
        """Return the cases of all the functions."""
        kept = _kept_draw(self._version, seed)
        if not kept:
            plans = draw_plans(self._author, seed)
            cases, seconds = self._solve(plans, seed)
            for function in self._with_fixed_inputs(plans, seed):
                cases += self._similar([case for case in cases if case._plan.function == function], seed, seconds)
            kept[:] = cases
        return kept

    def _with_fixed_inputs(self, plans: list[CallPlan], seed: int) -> list[str]:
        """Return the functions whose inputs are the same in every draw. Some are random without using `rng`."""
        drawn = {plan.function for plan in plans if plan.is_drawn}
        drawn |= {name for name, settings in self._exercise.judges.items() if settings.prediction}  # rows are split
        functions = [name for name in self._exercise.judged_functions if name not in drawn]
        others = draw_plans(self._author, seed + 1) if functions else []

        def values(draw: list[CallPlan], function: str) -> list[bytes]:
            return [encode(plan.values, exact=True) for plan in draw if plan.function == function]

        fixed = [name for name in functions if values(plans, name) == values(others, name)]
        for plan in plans:
            plan.is_drawn = plan.is_drawn or plan.function in {*functions} - {*fixed}
        return fixed

    def _similar(self, examples: list[Case], seed: int, seconds: float) -> list[Case]:
        """Return cases like one function's examples, unless its author wants only those."""
        if not examples:
            return []
        settings = self._exercise.judges.get(examples[0]._plan.function, Judging(tolerance=self._exercise.tolerance))
        if settings.only_examples:
            return []
        solved = [Solved(case._plan, case._expected) for case in examples]
        return [self._case(*similar) for similar in similar_inputs(self._author, solved, settings, seed, seconds)]

    def _solve(self, plans: list[CallPlan], seed: int) -> tuple[list[Case], float]:
        """Return the plans' cases, and the seconds that the solution took.

        Its seed is not the submission's, so a random result fails `lesson check`.
        """
        cases = []
        with closing(self._author.open_session(read_text(self._author.folder / "solution.py"), seed)) as session:
            for plan in plans:
                try:
                    expected = run_plan(plan, session).value
                except Failure as failure:
                    raise self._lesson_error(plan, failure) from failure
                self._require_comparable(plan, expected)
                cases.append(self._case(plan, expected))
        return cases, session.seconds

    def _case(self, plan: CallPlan, expected: Any) -> Case:
        values = {variable_name(name): value for name, value in plan.values.items()}
        private = {"_plan": plan, "_expected": expected}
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
