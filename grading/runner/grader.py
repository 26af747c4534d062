"""Grade submissions: the checks run here; the student's code, and an untrusted author's, in the sandbox.

Whatever needs NumPy is imported on first use, since web processes import this module and never grade.
"""

import hmac
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from grading.lessons import Exercise, solution_source
from grading.reports import Defence, Report
from grading.runner.fitting import Contents
from grading.runner.uploads import UploadRefused
from grading.sandbox.fork_server import ForkServer, Interrupted, Mode, SandboxFault
from grading.sandbox.libraries import DEFAULT_LIBRARIES, SCIENTIFIC_PACKAGES, to_load
from grading.text.tables import read_text

if TYPE_CHECKING:
    from grading.runner.checks import Check
    from grading.runner.defence.laboratory import Laboratory
    from grading.runner.diagnosis.inquiry import Inquiry
    from grading.runner.judging import Cases
    from grading.runner.session import Session

Interrupt = Callable[[], bool]

_PROBES = """
import os, socket

def escapes(decoy):
    attempts = {
        "read a file": lambda: open(decoy).read(),
        "write a file": lambda: open(decoy, "a"),
        "write beside its scratch folder": lambda: open(decoy + ".new", "x"),
        "link to a file from its scratch folder": lambda: os.symlink(decoy, "link"),
        "open a socket": socket.socket,
        "start a process": lambda: os.fork() or os._exit(0),
        "signal a process": lambda: os.kill(os.getppid(), 0),
    }
    succeeded = []
    for name, attempt in attempts.items():
        try:
            attempt()
        except PermissionError:
            continue
        succeeded.append(name)
    try:
        open("left behind", "x").close()
    except FileExistsError:
        succeeded.append("find another submission's scratch file")
    except PermissionError:
        pass
    return succeeded
"""
MAX_SERVERS, MAX_AUTHORS_SERVERS = 4, 2
_MISSING = ("function-missing", "function-misnamed", "not-implemented")
_PROBE_EXERCISE = Exercise(
    id="probe", title={}, statement={}, starter={}, functions=("escapes",), package="", code_version=""
)


class GraderFault(Exception):
    """Grading failed through a fault of ours. It is no wrong answer, and costs no attempt."""


class SandboxUnavailable(Exception):
    """Student code cannot be confined on this machine, so none may be run."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def seed_for(source: str, key: bytes) -> int:
    """The same file meets the same instances, and without the key nobody can tell which."""
    return int.from_bytes(hmac.digest(key, source.encode(errors="replace"), "sha256")[:8]) >> 1


class Grader:
    """Owns a fork server for each set of libraries that it has met lately. It is used by one thread at a time."""

    def __init__(self, unconfined: bool = False) -> None:
        self._unconfined = unconfined
        self._servers: dict[tuple[str, ...], ForkServer] = {}  # the latest last
        self._authors_servers: dict[tuple[str, ...], ForkServer] = {}
        # After `verify`. Code is confined all the same, but has no files, and imports only what was preloaded.
        self.lacks_landlock = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for server in (*self._servers.values(), *self._authors_servers.values()):
            server.close()

    def _server(self, libraries: tuple[str, ...], *, for_author: bool = False) -> ForkServer:
        mode: Mode = "unconfined" if self._unconfined else "confined"
        servers, most = (self._authors_servers, MAX_AUTHORS_SERVERS) if for_author else (self._servers, MAX_SERVERS)
        server = servers.pop(libraries) if libraries in servers else ForkServer(mode, libraries)
        servers[libraries] = server
        if len(servers) > most:
            servers.pop(next(iter(servers))).close()
        return server

    def verify(self) -> None:
        """Show that a child runs and, unless unconfined, that it cannot get out; or raise SandboxUnavailable."""
        from grading.runner.checks import Failure
        from grading.runner.session import Session

        server, escapes = self._server(DEFAULT_LIBRARIES[:1]), []
        try:
            for _child in range(2):  # the second must find nothing of the first
                with (
                    tempfile.TemporaryDirectory(prefix="margem-decoy-") as folder,
                    closing(Session(server, _PROBE_EXERCISE, _PROBES, seed=0)) as session,
                ):
                    (decoy := Path(folder, "decoy")).touch()
                    escapes = session.call("escapes", (str(decoy),))
        except (SandboxFault, OSError) as error:
            raise SandboxUnavailable(str(error)) from error
        except Failure as failure:
            raise SandboxUnavailable(f"the self-test did not run: {failure.message}") from failure
        if escapes and not self._unconfined:
            raise SandboxUnavailable(f"a confined process could {' and '.join(escapes)}")
        self.lacks_landlock = server.lacks_landlock

    def warm_up(self, lesson_folder: Path, exercise: Exercise) -> None:
        """Do now what the first submission would otherwise wait for."""
        from grading.runner import judging

        if exercise.judged_by == "checks":
            with _our_faults(exercise):
                judging.warm_up(judging.find_checks(lesson_folder, exercise))

    @contextmanager
    def _checks(
        self, lesson_folder: Path, exercise: Exercise, interrupt: Interrupt, *, precheck: bool = False
    ) -> Iterator[list["Check[Any]"]]:
        from grading.runner import judging

        if exercise.judged_by == "checks":
            yield judging.find_checks(lesson_folder, exercise)
            return
        from grading.runner.author import Author
        from grading.runner.by_solution import Comparison
        from grading.runner.by_tests import Tests

        folder = lesson_folder / exercise.package
        server = self._server(_authors_packages(folder, exercise), for_author=True)
        author = Author(folder, exercise, server, _attachments(lesson_folder, exercise), interrupt)
        if exercise.judged_by == "solution":
            yield Comparison(author).checks()
        else:
            with closing(Tests(author, only_visible=precheck)) as tests:
                yield tests.checks()

    def _opener(
        self, lesson_folder: Path, exercise: Exercise, seed: int, cases: "Cases", interrupt: Interrupt
    ) -> Callable[[str], "Session"]:
        """Gives a session for any source that is to meet these cases."""
        from grading.runner.session import Session
        from grading.sandbox.wire import is_table

        has_tables = any(is_table(value) for own in cases.values() for case in own for value in vars(case).values())
        has_tables |= "pandas" in _authors_packages(lesson_folder / exercise.package, exercise)
        files = _attachments(lesson_folder, exercise)

        def open_session(source: str) -> Session:
            server = self._server(to_load(exercise.libraries, source + " pandas" * has_tables))
            return Session(server, exercise, source, seed, interrupt, files)

        return open_session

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
        """Judge `source`, as `read_upload` returned it, on the instances that `seed` draws.

        `interrupt` is asked many times a second while the code runs. If it says yes, Interrupted is raised.
        """
        from grading.runner import judging
        from grading.runner.wrong_solutions import matching_mistakes

        with _our_faults(exercise), self._checks(lesson_folder, exercise, interrupt, precheck=precheck) as checks:
            cases = judging.draw_all(checks, judging.PUBLIC_SEED if precheck else seed)
            open_session = self._opener(lesson_folder, exercise, seed, cases, interrupt)
            with closing(open_session(source)) as session:
                if precheck:
                    report = judging.precheck(cases, exercise, session)
                else:
                    match = partial(matching_mistakes, lesson_folder, exercise, open_session=open_session)
                    report = judging.judge_all(cases, exercise, session, match)
            return report if report.score == 1 or report.free else _with_misfit(report, Contents(source), exercise)

    def explain(
        self,
        lesson_folder: Path,
        exercise: Exercise,
        source: str,
        seed: int,
        report: Report,
        interrupt: Interrupt = lambda: False,
    ) -> Report:
        """Add a small failing instance, what was seen in its run, and whether the code stops early."""
        if not report.is_worth_explaining:
            return report
        from grading.runner.diagnosis import explaining

        with self._inquiry(
            lesson_folder, exercise, source, seed, report, explaining.BUDGET_SECONDS, interrupt
        ) as inquiry:
            return explaining.explain(inquiry, exercise)

    def locate(
        self,
        lesson_folder: Path,
        exercise: Exercise,
        source: str,
        seed: int,
        report: Report,
        interrupt: Interrupt = lambda: False,
    ) -> Report:
        """Add the lines whose edit was proved to make every check pass."""
        from grading.runner.diagnosis import locating

        if not report.is_worth_explaining:
            return report.model_copy(update={"suspect_lines": []})
        with self._inquiry(
            lesson_folder, exercise, source, seed, report, locating.BUDGET_SECONDS, interrupt
        ) as inquiry:
            return report.model_copy(update={"suspect_lines": locating.locate(inquiry)})

    def defence(self, lesson_folder: Path, exercise: Exercise, source: str, seed: int) -> Defence:
        """Questions on the lines of a submission that passes, with keys found by running it. There may be none."""
        from grading.runner.defence import choosing

        with self.laboratory(lesson_folder, exercise, source, seed, choosing.BUDGET_SECONDS) as laboratory:
            return Defence(questions=[draft.question for draft in choosing.choose(laboratory)])

    @contextmanager
    def laboratory(
        self, lesson_folder: Path, exercise: Exercise, source: str, seed: int, budget: float
    ) -> Iterator["Laboratory"]:
        import numpy as np

        from grading.runner import judging
        from grading.runner.defence.laboratory import Laboratory

        with _our_faults(exercise), self._checks(lesson_folder, exercise, lambda: False) as checks:
            cases = judging.draw_all(checks, seed)
            session = self._opener(lesson_folder, _patient(exercise, budget), seed, cases, lambda: False)(source)
            with closing(session), np.errstate(all="ignore"):
                yield Laboratory(session, exercise, source, cases, seed, budget)

    @contextmanager
    def _inquiry(
        self,
        lesson_folder: Path,
        exercise: Exercise,
        source: str,
        seed: int,
        report: Report,
        budget: float,
        interrupt: Interrupt,
    ) -> Iterator["Inquiry"]:
        from grading.runner import judging
        from grading.runner.diagnosis.inquiry import Inquiry

        with _our_faults(exercise), self._checks(lesson_folder, exercise, interrupt) as checks:
            cases = judging.draw_all(checks, seed)
            open_session = self._opener(lesson_folder, _patient(exercise, budget), seed, cases, interrupt)
            session, solution = open_session(source), open_session(solution_source(lesson_folder, exercise))
            with closing(session):
                yield Inquiry(session, solution, cases, report, seed, budget)


def _patient(exercise: Exercise, budget: float) -> Exercise:
    """With time for experiments, which watch their own budget."""
    return exercise.model_copy(update={"limits": exercise.limits.model_copy(update={"total_seconds": budget + 5})})


def _attachments(lesson_folder: Path, exercise: Exercise) -> dict[str, bytes]:
    return {name: (lesson_folder / exercise.package / name).read_bytes() for name in exercise.attachments}


def _authors_packages(folder: Path, exercise: Exercise) -> tuple[str, ...]:
    """Those that an untrusted author's code may use, as one of a few sets."""
    if exercise.judged_by == "checks":
        return ()
    files = (folder / name for name in ("solution.py", "inputs.py", "tests.py"))
    text = "\n".join([*exercise.examples, *(read_text(file) for file in files if file.is_file())])
    return to_load(SCIENTIFIC_PACKAGES, re.sub(r"\b(pd|scipy|cvxopt)\b", "pandas", text))


def _with_misfit(report: Report, contents: Contents, exercise: Exercise) -> Report:
    """A file that is no attempt yet, or that needs only an adapter, costs none."""
    adapter, free = contents.adapter(exercise), None
    try:
        contents.require_attempt_at(exercise)
    except UploadRefused as refused:
        free = refused.reason
    if adapter and not free:
        free = next((each.message for each in report.checks if each.message and each.message.id in _MISSING), None)
    return report.model_copy(update={"adapter": adapter if free else "", "free": None if report.precheck else free})


@contextmanager
def _our_faults(exercise: Exercise) -> Iterator[None]:
    try:
        yield
    except Interrupted:
        raise
    except SandboxFault as error:
        raise GraderFault(str(error)) from error
    except Exception as error:
        raise GraderFault(f"the checks of {exercise.id} broke: {type(error).__name__}: {error}") from error
