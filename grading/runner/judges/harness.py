"""Set up what judging needs: the exercise's checks, their cases for a seed, and a sandbox for any source."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from grading.lessons import Exercise, attached_file
from grading.reports import Report
from grading.runner.execution.author import AuthorSandbox
from grading.runner.execution.session import SandboxSession
from grading.runner.judges.by_solution import SolutionJudge
from grading.runner.judges.by_tests import TestsJudge
from grading.runner.judges.checks import CasesByCheck
from grading.runner.judges.scoring import Verdict, draw_all, find_checks, judge_all, run_precheck
from grading.runner.judges.seeds import CODE_SEED, shown_seed
from grading.runner.judges.wrong_solutions import matching_mistakes
from grading.sandbox.fork_server import ForkServer
from grading.sandbox.libraries import SCIENTIFIC_PACKAGES, libraries_to_preload
from grading.sandbox.wire import is_table
from grading.text.tables import read_text


class ServerSource(Protocol):
    def __call__(self, libraries: tuple[str, ...], *, for_author: bool = False) -> ForkServer: ...


@dataclass(frozen=True)
class Harness:
    """An exercise's checks with their cases, ready to judge any source."""

    lesson_folder: Path
    exercise: Exercise
    seed: int
    cases: CasesByCheck
    needs_pandas: bool
    files: dict[str, bytes]
    interrupt: Callable[[], bool]
    get_server: ServerSource

    def open_session(self, source: str, total_seconds: float | None = None) -> SandboxSession:
        """Return a session for `source`. `total_seconds` replaces the exercise's limit."""
        exercise = self.exercise
        if total_seconds is not None:
            limits = exercise.limits.model_copy(update={"total_seconds": total_seconds})
            exercise = exercise.model_copy(update={"limits": limits})
        libraries = libraries_to_preload(exercise.libraries, f"{source} pandas" if self.needs_pandas else source)
        return SandboxSession(self.get_server(libraries), exercise, source, CODE_SEED, self.interrupt, self.files)

    def shown(self, number: int) -> "Harness":
        """Return the harness of one of the draws that may be shown in place of this hidden one."""
        seed = shown_seed(self.seed, number)
        return replace(self, seed=seed, cases=draw_all(list(self.cases), seed))

    @np.errstate(all="ignore")  # absurd answers overflow, and then fail their checks
    def judge(self, source: str) -> Verdict:
        with closing(self.open_session(source)) as session:
            verdict = judge_all(self.cases, self.exercise, session)
        # Only after the session is closed: a fork server has one child at a time.
        matched = matching_mistakes(self.lesson_folder, self.exercise, verdict.outcomes, self.open_session)
        mistakes = list(dict.fromkeys([*verdict.mistakes, *matched.values()]))
        named_by = {check: [name] for check, name in matched.items() if not verdict.named_by[check]}
        return replace(verdict, mistakes=mistakes, named_by=verdict.named_by | named_by)

    @np.errstate(all="ignore")
    def precheck(self, source: str) -> Report:
        with closing(self.open_session(source)) as session:
            return run_precheck(self.cases, self.exercise, session)


@contextmanager
def open_harness(
    lesson_folder: Path,
    exercise: Exercise,
    seed: int,
    interrupt: Callable[[], bool],
    get_server: ServerSource,
    *,
    precheck: bool,
) -> Iterator[Harness]:
    """Get the checks from the judge that the exercise names, and draw their cases."""
    folder = lesson_folder / exercise.package
    files = {name: attached_file(folder, exercise, name) for name in exercise.attachments}
    with ExitStack() as stack:
        author_libraries: tuple[str, ...] = ()
        if exercise.judged_by == "checks":
            checks = find_checks(lesson_folder, exercise)
        else:
            author_libraries = _author_libraries(folder, exercise)
            author = AuthorSandbox(folder, exercise, get_server(author_libraries, for_author=True), files, interrupt)
            if exercise.judged_by == "solution":
                checks = stack.enter_context(closing(SolutionJudge(author, is_precheck=precheck))).checks()
            else:
                checks = stack.enter_context(closing(TestsJudge(author, only_visible=precheck))).checks()
        cases = draw_all(checks, seed)
        by_generator = {check.cases: drawn for check, drawn in cases.items()}  # checks share their cases
        values = (value for drawn in by_generator.values() for case in drawn for value in vars(case).values())
        needs_pandas = "pandas" in author_libraries or any(map(is_table, values))
        yield Harness(lesson_folder, exercise, seed, cases, needs_pandas, files, interrupt, get_server)


def _author_libraries(folder: Path, exercise: Exercise) -> tuple[str, ...]:
    """Return the libraries to preload for the author's code. Several map to pandas, so that few servers are needed."""
    files = (folder / name for name in ("solution.py", "inputs.py", "tests.py", "judge.py"))
    text = "\n".join([*exercise.examples, *(read_text(file) for file in files if file.is_file())])
    if any(judging.prediction and judging.prediction.table for judging in exercise.judges.values()):
        text += "\npandas"
    scientific = libraries_to_preload(SCIENTIFIC_PACKAGES, re.sub(r"\b(pd|scipy|cvxopt)\b", "pandas", text))
    return (*scientific, "pytest") if re.search(r"\bpytest\b", text) else scientific
