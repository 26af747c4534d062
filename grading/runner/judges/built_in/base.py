"""What the built-in judges have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from grading.lessons.content import Judging
from grading.runner.execution.author import AuthorSandbox
from grading.runner.execution.calls import Call
from grading.runner.execution.failures import CallFailure, Failure
from grading.runner.judges.built_in.cases import SolvedCases
from grading.runner.judges.built_in.script import JudgeScript
from grading.runner.judges.call_plans import run_plan
from grading.runner.judges.checks import Case, Check
from grading.runner.judges.comparing import agree
from grading.runner.judges.nested import Results, label, leaves, like, like_at_any_length, with_arrays
from grading.runner.judges.outcomes import CaseOutcome
from grading.runner.judges.results import read_results, split_results
from grading.runner.judges.shrinking import shrink
from grading.runner.judges.submission import Submission, session_of
from grading.sandbox.wire import unserializable_types
from grading.text import LessonError
from grading.text.translation import _

MIN_SMALL_CASES = 2  # with fewer of the author's, some are cut out of large ones
SHRUNK_CASES = 4
MAX_SHOWN_LEAVES = 12
SAME = 1e-5  # the tolerance for being the solution's result


class FunctionJudge(ABC):
    """Judges one function. A subclass is listed in `by_solution.JUDGES`, and its checks have it as their `owner`."""

    matches_by_calls = True  # equal results of equal calls prove a wrong solution's mistake
    shrinks_cases = True  # a part of a large input is fit to show a fault on

    def __init__(
        self, function: str, settings: Judging, author: AuthorSandbox, cases: SolvedCases, script: JudgeScript
    ) -> None:
        self.function = function
        self.settings = settings
        self.author = author
        self.script = script
        self._cases = cases
        # A generator's name would be part of its seed, and a partial has none, so all functions share one draw.
        self._graded = partial(self._graded_cases)
        self._small = partial(self._small_cases)

    @abstractmethod
    def checks(self) -> list[Check[Any]]:
        """Return the function's checks. Their weights add up to 1."""

    def prechecks(self) -> list[Check[Any]]:
        """Return the checks for a pre-check, which students may repeat at will."""
        return self.checks()

    def prepare(self, case: Case) -> None:
        """Add to a new case what judging it needs, or raise LessonError."""
        try:
            case._right = with_arrays(self.split(case._expected, case))
        except Failure as failure:
            names = ", ".join(self.settings.returns)
            reason = _("%(function)s does not return %(names)s", function=self.function, names=names)
            raise self.author.error("exercise.toml", f"judge {self.function} returns", reason) from failure

    def verify(self, cases: list[Case]) -> None:  # noqa: B027
        """Raise LessonError if the solution is not what the judge asks for. This is too slow for every grading."""

    def accepts(self, case: Case, results: Results) -> bool:
        """Whether these results are right. This is for a diagnosis, and may miss some that the checks would pass."""
        return agree(results, with_arrays(case._right), SAME)

    def check(self, name: str, judge: Callable[[Submission, Case], None], weight: float = 1, **more: Any) -> Check[Any]:
        return Check(name, judge, self._graded, weight, small=self._small, owner=self, **more)

    def call(self, submission: Submission, case: Case) -> Call:
        return run_plan(case._plan, session_of(submission), self.settings.returns)

    def split(self, value: Any, case: Case) -> Results:
        """Return what the function returned, by name, or raise Failure."""
        names = self.settings.returns
        return split_results(value, self.function, names) if len(names) > 1 else {names[0]: value}

    def read(self, value: Any, case: Case) -> Results:
        """Return a submission's results in the form of the solution's, or raise Failure."""
        readers = {name: partial(like, model=right, path=(name,)) for name, right in case._right.items()}
        try:
            if len(readers) > 1:
                return read_results(value, self.function, readers)
            return {name: read(value) for name, read in readers.items()}
        except CallFailure:
            if self.settings.same_shape or value is None or unserializable_types(value):
                raise
            results: Results = like_at_any_length(self.split(value, case), case._right)
            if any(_is_empty(results[name]) and not _is_empty(right) for name, right in case._right.items()):
                raise  # a condition on every entry would hold for none
            return results

    def results(self, submission: Submission, case: Case) -> Results:
        """Call the function, and return its results as `read` does."""
        call = self.call(submission, case)
        try:
            results = self.read(call.value, case)
        except CallFailure as failure:
            session_of(submission).call_failures.setdefault(self.function, failure)
            raise
        call.results = shown_results(results)
        return results

    def results_in(self, outcome: CaseOutcome) -> Results | None:
        """Return the results of a case that has been judged, if they can be read."""
        with suppress(Failure):
            if outcome.calls and not outcome.calls[-1].failure:
                return self.read(outcome.calls[-1].value, outcome.case)
        return None

    def _graded_cases(self, rng: np.random.Generator) -> list[Case]:
        self.script.close()
        return self._prepared(self._cases.graded(self.function, rng))

    def _prepared(self, cases: list[Case]) -> list[Case]:
        """Prepare the cases. One that Margem drew is dropped if the judge finds a fault in it."""
        prepared = []
        for case in cases:
            with suppress(*[LessonError] if case._plan.is_similar else []):
                self.prepare(case)
                prepared.append(case)
        return prepared

    def _small_cases(self, rng: np.random.Generator) -> list[Case]:
        self.script.close()
        cases = self._prepared(self._cases.small(self.function, rng))
        if len(cases) < MIN_SMALL_CASES and self.shrinks_cases:
            cases += self.shrink(self._graded_cases(rng), rng)
        return cases

    def shrink(self, cases: Sequence[Case], rng: np.random.Generator, rows: int = 8, columns: int = 2) -> list[Case]:
        """Return small parts of some of the cases, where the solution and the judge can work with them."""
        self.script.close()
        solved = []
        plans = [case._plan for case in cases]
        for number in range(SHRUNK_CASES if plans else 0):
            plan = plans[number * len(plans) // SHRUNK_CASES]
            if values := shrink(plan.values, rng, rows, columns):
                with suppress(LessonError):
                    solved.append(self._cases.solve_shrunk(plan, values))
        prepared = []
        for case in solved:
            with suppress(LessonError):
                self.prepare(case)
                prepared.append(case)
        return prepared


def _is_empty(result: Any) -> bool:
    return not any(getattr(leaf, "size", 1) for leaf in leaves(result).values())


def shown_results(results: Results) -> Results:
    """Return the results as a report's table lists them: each leaf by itself, unless they are many."""
    found = leaves(results)
    return {label(path): leaf for path, leaf in found.items()} if len(found) <= MAX_SHOWN_LEAVES else results
