"""Judge an exercise by its tests.py. The tests and the submission run in separate sandboxed processes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from grading.lessons.tests_file import TestsFileCell, read_cells
from grading.reports import message
from grading.runner.execution.author import AuthorSandbox
from grading.runner.execution.failures import CallFailure, Failure
from grading.runner.execution.session import SandboxSession
from grading.runner.judges.checks import Case, Check
from grading.runner.judges.relay import CellResult, Relay
from grading.runner.judges.submission import Submission, session_of
from grading.sandbox import wire
from grading.sandbox.process import ProcessStopped, SandboxProcess
from grading.text.tables import read_text

NamedResults = Iterator[tuple[str, CellResult]]


@dataclass
class _TestRun:
    finished: dict[str, CellResult]  # the visible tests
    pending: NamedResults
    hidden_failures: set[str] | None = None  # None until the hidden tests have run


class TestsJudge:
    def __init__(self, author: AuthorSandbox, *, only_visible: bool) -> None:
        self._author = author
        self._source = read_text(author.folder / "tests.py")
        self._cells = read_cells(self._source)
        self._has_hidden_tests = not only_visible and any(cell.source != cell.visible for cell in self._cells)
        self._process: SandboxProcess | None = None
        self._runs: WeakKeyDictionary[Submission, _TestRun] = WeakKeyDictionary()

    def checks(self) -> list[Check[Any]]:
        """Return a check for each test."""
        points = self._author.exercise.points
        return [Check(name, partial(self._judge, name), _one_case, weight) for name, weight in points.items()]

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.close()

    def _judge(self, name: str, submission: Submission, case: Case) -> None:
        """Raise the named test's failure. Cells share variables, so they run once, in order, as far as is needed."""
        session = session_of(submission)
        if submission not in self._runs:
            self._runs[submission] = _TestRun({}, self._run_cells(session, case._seed, hidden=False))
        run = self._runs[submission]
        log_start = len(session.log)
        while name not in run.finished:
            run.finished.update([next(run.pending)])
        result = run.finished[name]
        if self._has_hidden_tests and not result.failure and run.hidden_failures is None:
            run.finished.update(run.pending)  # now, since the hidden tests end the process
            with session.hidden():
                results = self._run_cells(session, case._seed, hidden=True)
                run.hidden_failures = {test for test, hidden in results if hidden.failure}
        session.log[log_start:] = result.calls
        if isinstance(result.failure, CallFailure):
            session.call_failures.setdefault(result.calls[-1].function, result.failure)
        if result.failure:
            raise result.failure
        if name in (run.hidden_failures or ()):
            raise Failure("hidden-test-fails")

    def _run_cells(self, session: SandboxSession, seed: int, *, hidden: bool) -> NamedResults:
        relay = self._start(session, seed)
        for number, cell in enumerate(self._cells):
            result = self._run_cell(relay, cell, hidden=hidden)
            if relay.stop and not (cell.id and relay.calls):
                raise self._author.stop_error("tests.py", relay.stop)
            if relay.stop:  # the student's results may be the cause, so restart and repeat the setup cells
                self.close()
                relay = self._start(session, seed)
                for earlier in self._cells[:number]:
                    if not earlier.id:
                        self._run_cell(relay, earlier, hidden=hidden)
            if cell.id:
                yield cell.id, result

    def _start(self, session: SandboxSession, seed: int) -> Relay:
        exercise = self._author.exercise
        allowed = exercise.limits.total_seconds
        try:
            if self._process is None or self._process.seconds > allowed:
                self.close()
                self._process, _ready = self._author.start("test", seed, 2 * allowed)
            self._process.exchange(wire.encode({"restart": seed}), 2 * allowed)
        except ProcessStopped as stop:
            raise self._author.stop_error("tests.py", stop) from stop
        return Relay(self._process, session, exercise.functions, self._source.split("\n"))

    def _run_cell(self, relay: Relay, cell: TestsFileCell, *, hidden: bool) -> CellResult:
        exercise = self._author.exercise
        source = cell.source if hidden else cell.visible
        points = None
        if cell.id:
            points = exercise.points[cell.id] if source == cell.source else 0.0
        return relay.run("\n" * cell.line + source, points, exercise.limits.call_seconds)


def _one_case(rng: np.random.Generator) -> list[Case]:
    """Return the single case of every test. Renaming this function would change the tests' seed."""
    return [Case("tests", _seed=int(rng.integers(2**32)), _description=message("case:of-a-test"))]
