"""Call the functions of an author's judge.py, in a sandboxed process that no submission enters."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BaseModel, Field, StrictInt, StrictStr, ValidationError

from grading.lessons.exercise_files import mistake_file
from grading.runner.execution.author import AuthorSandbox
from grading.runner.judges.nested import Vector
from grading.runner.judges.seeds import CODE_SEED
from grading.sandbox import wire
from grading.sandbox.process import ProcessStopped, SandboxProcess
from grading.text import LessonError
from grading.text.tables import read_text
from grading.text.translation import _

FILE = "judge.py"
REQUEST_SECONDS = 5
PROCESS_SECONDS = 120  # after which the process is replaced
BATCH_BYTES = 500_000
_DEFINED = re.compile(r"^def (\w+)", re.MULTILINE)

Point = Mapping[str, Any]  # arguments and results, by name


class ScriptResult(NamedTuple):
    values: Vector  # one for each point, and NaN where the function gave none
    error: str = ""  # the first reason for that
    line: int = 0
    lost_seconds: float = 0  # if the process had to be stopped


class _Reply(BaseModel):
    values: Any = None
    error: Annotated[StrictStr, Field(max_length=1000)] = ""
    line: StrictInt = 0


class JudgeScript:
    """The process starts when it is first needed. Close it before any other use of the author's fork server."""

    def __init__(self, author: AuthorSandbox) -> None:
        self._author = author
        self._process: SandboxProcess | None = None

    def evaluate(
        self, function: str, fixed: Point, points: Sequence[Point], *, is_condition: bool = False, overrides: str = ""
    ) -> ScriptResult:
        """Return the function's values, where each point adds to `fixed`. The source `overrides` may redefine it."""
        request = {"function": function, "fixed": fixed, "is_condition": is_condition, "overrides": overrides}
        values = np.full(len(points), np.nan)
        first_error = _Reply()
        try:
            size = max(BATCH_BYTES // len(wire.encode(list(points[:1]), exact=True)), 1)
            for start in range(0, len(points), size):
                batch = list(points[start : start + size])
                reply = self._exchange(request | {"points": batch})
                if not (isinstance(reply.values, np.ndarray) and reply.values.shape == (len(batch),)):
                    raise wire.WireError("unexpected message")
                values[start : start + size] = reply.values
                first_error = first_error if first_error.error else reply
        except ProcessStopped as stop:
            self.close()
            return ScriptResult(values, stop.cause, lost_seconds=REQUEST_SECONDS)
        except (wire.WireError, ValidationError):
            self.close()
            return ScriptResult(values, "result-unreadable")
        return ScriptResult(values, first_error.error, first_error.line)

    def overrides_of(self, mistake: str) -> str:
        """Return a wrong solution's file if it redefines a function of judge.py, and so states another problem."""
        source = read_text(mistake_file(self._author.folder, mistake))
        own, redefined = (set(_DEFINED.findall(text)) for text in (read_text(self._author.folder / FILE), source))
        return source if own & redefined else ""

    def error(self, function: str, evaluation: ScriptResult) -> LessonError:
        """Return the error for a function that has no finite value where the solution says that it must."""
        if evaluation.error:
            reason = _("%(name)s fails on the solution's result. %(error)s", name=function, error=evaluation.error)
        else:
            reason = _("%(name)s is not a finite number on the solution's result", name=function)
        return self._author.error(FILE, f"line {evaluation.line}" if evaluation.line else "", reason)

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.close()

    def _exchange(self, request: dict[str, Any]) -> _Reply:
        frame = wire.encode(request, exact=True)
        if self._process and self._process.seconds > PROCESS_SECONDS - REQUEST_SECONDS:
            self.close()
        process = self._process or self._start()
        return _Reply.model_validate(process.exchange(frame, process.seconds + REQUEST_SECONDS))

    def _start(self) -> SandboxProcess:
        author = self._author
        try:
            process, answer = author.start("judge", CODE_SEED, PROCESS_SECONDS, source=read_text(author.folder / FILE))
        except ProcessStopped as stop:
            raise author.stop_error(FILE, stop) from stop
        self._process = process
        reply = _Reply.model_validate(answer)
        if reply.error:
            self.close()
            reason = _("stops with an error. %(error)s", error=reply.error)
            raise author.error(FILE, f"line {reply.line}" if reply.line else "", reason)
        return process
