"""Judge an exercise that has a model solution and no checks of its own: each function by the judge that it names."""

from typing import Any

from grading.lessons.content import Judging
from grading.lessons.judged_functions import returned_names
from grading.runner.execution.author import AuthorSandbox
from grading.runner.judges.built_in.base import FunctionJudge
from grading.runner.judges.built_in.cases import SolvedCases
from grading.runner.judges.built_in.equals import EqualsJudge
from grading.runner.judges.built_in.gradient import GradientJudge
from grading.runner.judges.built_in.minimises import MinimisesJudge
from grading.runner.judges.built_in.predicts.judge import PredictsJudge
from grading.runner.judges.built_in.satisfies import SatisfiesJudge
from grading.runner.judges.built_in.script import JudgeScript
from grading.runner.judges.checks import Check
from grading.source.isolated import parse_isolated
from grading.text.tables import read_text

JUDGES: dict[str, type[FunctionJudge]] = {
    "equals": EqualsJudge,
    "minimises": MinimisesJudge,
    "gradient": GradientJudge,
    "satisfies": SatisfiesJudge,
    "predicts": PredictsJudge,
}


class SolutionJudge:
    def __init__(self, author: AuthorSandbox, *, is_precheck: bool = False) -> None:
        self._is_precheck = is_precheck
        self._author = author
        self._cases = SolvedCases(author)
        self._script = JudgeScript(author)

    def checks(self) -> list[Check[Any]]:
        """Return the checks of every function whose result is judged. The functions weigh the same."""
        checks = []
        for function in self._author.exercise.judged_functions:
            settings = self._author.exercise.judges.get(function) or self._default_settings(function)
            judge = JUDGES[settings.type](function, settings, self._author, self._cases, self._script)
            checks += judge.prechecks() if self._is_precheck else judge.checks()
        return checks

    def close(self) -> None:
        self._script.close()

    def _default_settings(self, function: str) -> Judging:
        """Return the settings of a function with no table. They are not in the snapshot, whose digest must stay."""
        (solution,) = parse_isolated(read_text(self._author.folder / "solution.py"))
        names = {definition.name: returned_names(definition) for definition in solution.parsed.definitions}
        return Judging(tolerance=self._author.exercise.tolerance, returns=names.get(function, ()))
