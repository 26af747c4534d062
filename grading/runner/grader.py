"""Grade submissions. The checks run in this process; students' code, and an untrusted author's, in the sandbox.

Modules that need NumPy are imported on first use, since web processes import this module and never grade.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from grading.lessons import Exercise
from grading.reports import Defence, Report, RunResult
from grading.runner.judges.seeds import PUBLIC_SEED, shown_seed
from grading.runner.uploads.attempts import UploadedCode
from grading.sandbox.fork_server import ForkServer, Interrupted, Mode, SandboxFault
from grading.sandbox.libraries import DEFAULT_LIBRARIES

if TYPE_CHECKING:
    from grading.runner.defence.context import DefenceContext
    from grading.runner.judges.built_in.previews import FunctionPreview
    from grading.runner.judges.harness import Harness

MAX_SERVERS = 4
MAX_AUTHOR_SERVERS = 2
_NOT_WRITTEN = ("function-missing", "function-misnamed", "not-implemented")

Interrupt = Callable[[], bool]


class GraderFault(Exception):
    """Grading failed through a fault of ours. It is not a wrong answer, and costs no attempt."""


class SandboxUnavailable(Exception):
    """Student code cannot be confined on this machine, so none may be run."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Grader:
    """Grades, on one thread at a time. It keeps a fork server for each set of libraries that was used lately."""

    def __init__(self, unconfined: bool = False) -> None:
        self._mode: Mode = "unconfined" if unconfined else "confined"
        self._servers: dict[tuple[str, ...], ForkServer] = {}  # least recently used first
        self._author_servers: dict[tuple[str, ...], ForkServer] = {}
        # Set by `verify`. Code is then still confined, but has no files, and imports only what was preloaded.
        self.lacks_landlock = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the fork servers. Each starts again if it is needed."""
        for server in (*self._servers.values(), *self._author_servers.values()):
            server.close()

    def verify(self) -> None:
        """Raise SandboxUnavailable unless code runs in the sandbox and, if it is confined, cannot get out."""
        from grading.runner.execution.failures import Failure
        from grading.runner.execution.self_test import find_escapes

        server = self._server(DEFAULT_LIBRARIES[:1])
        try:
            escapes = find_escapes(server)
        except (SandboxFault, OSError) as error:
            raise SandboxUnavailable(str(error)) from error
        except Failure as failure:
            raise SandboxUnavailable(f"the self-test did not run: {failure.message}") from failure
        if escapes and self._mode == "confined":
            raise SandboxUnavailable(f"a confined process could {' and '.join(escapes)}")
        self.lacks_landlock = server.lacks_landlock

    def warm_up(self, lesson_folder: Path, exercise: Exercise) -> None:
        """Import the exercise's checks and load their data, so that the first submission does not wait for that."""
        from grading.runner.judges.scoring import draw_all, find_checks

        if exercise.judged_by == "checks":
            with _as_grader_fault(exercise):
                draw_all(find_checks(lesson_folder, exercise)[:1], PUBLIC_SEED)

    def verify_solution(self, lesson_folder: Path, exercise: Exercise, seed: int) -> None:
        """Raise GraderFault, from a LessonError, if the model solution is not what a built-in judge asks for."""
        with self._harness(lesson_folder, exercise, seed, lambda: False) as harness:
            for judge, cases in {check.owner: cases for check, cases in harness.cases.items() if check.owner}.items():
                judge.verify(cases)

    def preview(self, lesson_folder: Path, exercise: Exercise, seed: int) -> list["FunctionPreview"]:
        """Describe the cases that the built-in judges draw with this seed."""
        from grading.runner.judges.built_in.previews import preview_cases

        with self._harness(lesson_folder, exercise, seed, lambda: False) as harness:
            return preview_cases(harness.cases)

    def grade(
        self,
        lesson_folder: Path,
        exercise: Exercise,
        source: str,
        seed: int,
        *,
        precheck: bool = False,
        interrupt: Interrupt = lambda: False,
    ) -> Report:
        """Judge `source`, as `read_upload` returned it, on the hidden draw of `seed`.

        The report's instances, pictures, errors and output come from another draw, which follows from that seed.
        `interrupt` is called many times a second while the code runs. If it returns true, Interrupted is raised.
        """
        from grading.runner.judges.reproducing import report_verdict

        seed = PUBLIC_SEED if precheck else seed
        with self._harness(lesson_folder, exercise, seed, interrupt, precheck=precheck) as harness:
            report = harness.precheck(source) if precheck else report_verdict(harness, source, harness.judge(source))
            return _with_advice(report, source, exercise)

    def run(
        self,
        lesson_folder: Path,
        exercise: Exercise,
        source: str,
        *,
        typed: str = "",
        failing: tuple[Report, int] | None = None,
        interrupt: Interrupt = lambda: False,
    ) -> RunResult:
        """Try `source` for its author: with a `typed` call, or else with the checks of a pre-check.

        They use the public draw. `failing`, a report and its hidden seed, chooses the instances that it showed.
        """
        from grading.runner.trying.running import CodeRunner

        report, seed = (failing[0], shown_seed(failing[1], failing[0].shown_draw)) if failing else (None, PUBLIC_SEED)
        with self._harness(lesson_folder, exercise, seed, interrupt, precheck=True) as harness:
            runner = CodeRunner(harness, source, typed, can_plot=not self.lacks_landlock)
            result = runner.run_typed_call() if typed else runner.run_checks(report)
            return result.model_copy(update={"report": _with_advice(result.report, source, exercise)})

    def explain(
        self,
        lesson_folder: Path,
        exercise: Exercise,
        source: str,
        seed: int,
        report: Report,
        interrupt: Interrupt = lambda: False,
    ) -> Report:
        """Return the report with its cause, if one can be proved, and a small failing case."""
        if not report.is_worth_explaining:
            return report
        from grading.runner.diagnosis.explaining import explain

        with self._harness(lesson_folder, exercise, shown_seed(seed, report.shown_draw), interrupt) as harness:
            return explain(harness, source, report)

    def narrow(
        self,
        lesson_folder: Path,
        exercise: Exercise,
        source: str,
        seed: int,
        report: Report,
        interrupt: Interrupt = lambda: False,
    ) -> Report:
        """Return the report with the one of its cause's lines that holds a slip, if a brief search proves one."""
        from grading.runner.diagnosis.locating.search import narrow

        if not report.is_worth_narrowing:
            return report
        with self._harness(lesson_folder, exercise, shown_seed(seed, report.shown_draw), interrupt) as harness:
            return report.model_copy(update={"suspect_lines": narrow(harness, source, report) or None})

    def locate(
        self,
        lesson_folder: Path,
        exercise: Exercise,
        source: str,
        seed: int,
        report: Report,
        interrupt: Interrupt = lambda: False,
    ) -> Report:
        """Return the report with the lines whose edit was proved to make every check pass."""
        from grading.runner.diagnosis.locating.search import locate

        lines = []
        if report.is_worth_explaining:
            with self._harness(lesson_folder, exercise, shown_seed(seed, report.shown_draw), interrupt) as harness:
                lines = locate(harness, source, report)
        return report.model_copy(update={"suspect_lines": lines})

    def defence(self, lesson_folder: Path, exercise: Exercise, source: str, seed: int) -> Defence:
        """Return questions about a passing submission, with keys found by running it. There may be none.

        The questions quote the cases of `seed`, so it must not be a course's hidden seed.
        """
        from grading.runner.defence.choosing import BUDGET_SECONDS, choose_questions

        with self.defence_context(lesson_folder, exercise, source, seed, BUDGET_SECONDS) as context:
            return Defence(questions=[candidate.question for candidate in choose_questions(context)])

    @contextmanager
    def defence_context(
        self, lesson_folder: Path, exercise: Exercise, source: str, seed: int, budget: float
    ) -> Iterator["DefenceContext"]:
        """Load a passing submission, for `budget` seconds of experiments."""
        import numpy as np

        from grading.runner.defence.context import DefenceContext

        with (
            self._harness(lesson_folder, exercise, seed, lambda: False) as harness,
            closing(DefenceContext(harness, source, budget)) as context,
            np.errstate(all="ignore"),
        ):
            yield context

    @contextmanager
    def _harness(
        self, lesson_folder: Path, exercise: Exercise, seed: int, interrupt: Interrupt, *, precheck: bool = False
    ) -> Iterator["Harness"]:
        from grading.runner.judges.harness import open_harness

        with (
            _as_grader_fault(exercise),
            open_harness(lesson_folder, exercise, seed, interrupt, self._server, precheck=precheck) as harness,
        ):
            yield harness

    def _server(self, libraries: tuple[str, ...], *, for_author: bool = False) -> ForkServer:
        servers = self._author_servers if for_author else self._servers
        server = servers.pop(libraries, None) or ForkServer(self._mode, libraries)
        servers[libraries] = server
        if len(servers) > (MAX_AUTHOR_SERVERS if for_author else MAX_SERVERS):
            least_recent = next(iter(servers))
            servers.pop(least_recent).close()
        return server


def _with_advice(report: Report, source: str, exercise: Exercise) -> Report:
    """Return the report with what the source has in place of a function that is missing, if any is."""
    is_missing = any(check.message and check.message.id in _NOT_WRITTEN for check in report.checks)
    return UploadedCode(source).with_advice(report, exercise) if is_missing else report


@contextmanager
def _as_grader_fault(exercise: Exercise) -> Iterator[None]:
    try:
        yield
    except Interrupted:
        raise
    except SandboxFault as error:
        raise GraderFault(str(error)) from error
    except Exception as error:
        raise GraderFault(f"the checks of {exercise.id} broke: {type(error).__name__}: {error}") from error
