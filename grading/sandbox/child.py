"""The confined process: load a submission, then call its functions as the grader asks.

The submission shares this interpreter and can forge any message, so the grader believes nothing but the numbers,
which it judges.
"""

import ast
import contextlib
import difflib
import io
import os
import random
import re
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable
from types import FrameType, ModuleType
from typing import Any, NoReturn

import numpy as np

from grading.sandbox import wire
from grading.sandbox.confinement import CHANNEL
from grading.sandbox.libraries import LIBRARIES, is_offered
from grading.sandbox.parsing import FILENAME, describe, parse
from grading.sandbox.selection import Step, compile_step, is_main_guard, select

MAX_LINES = 12  # of a traceback
MAX_SKIPPED = 50

Fault = dict[str, Any]  # a message's id and values, and the student's lines


def serve_calls() -> NoReturn:
    sys.stdout = sys.stderr = io.TextIOWrapper(
        io.BufferedWriter(io.FileIO(1, "w", closefd=False)), encoding="utf-8", errors="backslashreplace"
    )
    warnings.showwarning = _show_warning
    signal.signal(signal.SIGXCPU, _report_where)
    _send({"type": "ready"})
    request = _receive()
    _seed(request["seed"])
    program = Program(request["source"], request["functions"])
    program.run()
    _send({"type": "loaded", "skipped": program.skipped[:MAX_SKIPPED], "syntax_errors": program.syntax_errors[:5]})
    while True:
        request = _receive()
        _seed(request["seed"])
        _send(program.call(request["function"], request["arguments"]))


def rehearse() -> None:
    """Go through a child's work once in the fork server, so that lazy imports and buffers are shared by all."""
    source = "import numpy as np\ndef f(x):\n    return np.linalg.solve(x @ x.T, np.unique(x)[:2]), np.median(x)"
    program = Program(source, ["f"])
    program.run()
    _seed(0)
    wire.decode(wire.encode(program.call("f", [np.eye(2)])))


class Program:
    def __init__(self, source: str, functions: list[str]) -> None:
        self.module = ModuleType("submission")
        self.skipped: list[dict[str, Any]] = []
        self.syntax_errors: list[Fault] = []
        self._undefined: dict[str, Fault] = {}  # why a name that the file meant to define is not there
        self._functions = functions

        parsed = parse(source)
        for lines in parsed.magics:
            self._skip(lines, _fault("skipped-magic"))
        for broken in parsed.broken:
            self._note_broken((broken.first_line, broken.last_line), broken.line, broken.error, broken.defines)
        self._steps = [step for statement in parsed.statements if (step := self._compile(statement))]

    def run(self) -> None:
        sys.modules[self.module.__name__] = self.module  # dataclasses look their module up
        chosen = set(select(self._steps, self._functions))
        previous_was_skipped = False
        for step in self._steps:
            if step in chosen:
                self._run_step(step)
                previous_was_skipped = False
            elif step.imported_module and not step.imports_offered:
                self._skip(step.lines, _fault("skipped-import", module=step.imported_module))
                previous_was_skipped = False
            elif previous_was_skipped:
                self.skipped[-1]["last_line"] = step.lines[1]
            elif not step.imported_module:
                self._skip(step.lines, _fault("skipped-unneeded"))
                previous_was_skipped = True

    def call(self, name: str, arguments: list[Any]) -> dict[str, Any]:
        function = getattr(self.module, name, None)
        if not callable(function):
            return {"type": "fault", "fault": self._undefined.get(name) or self._missing(name)}
        try:
            return {"type": "result", "value": function(*arguments)}
        except BaseException as error:
            return {"type": "fault", "fault": self._explain(error)}

    def _compile(self, statement: ast.stmt) -> Step | None:
        lines = (statement.lineno, statement.end_lineno or statement.lineno)
        if is_main_guard(statement):
            self._skip(lines, _fault("skipped-main"))
        elif not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
            try:
                return compile_step(statement)
            except (SyntaxError, RecursionError, MemoryError) as error:
                line = getattr(error, "lineno", None) or lines[0]
                self._note_broken(lines, line, describe(error), [getattr(statement, "name", "")])
        return None

    def _run_step(self, step: Step) -> None:
        try:
            exec(step.code, vars(self.module))
        except BaseException as error:
            fault = self._explain(error)
            self._undefined.update(dict.fromkeys(step.binds, fault))
            if step.imported_module and not step.imports_offered:
                self._skip(step.lines, _fault("skipped-import", module=step.imported_module))
            else:
                self._skip(step.lines, _fault("skipped-failed", error=_summary(error)))

    def _skip(self, lines: tuple[int, int], reason: Fault) -> None:
        self.skipped.append({"first_line": lines[0], "last_line": lines[1], "reason": reason})

    def _note_broken(self, lines: tuple[int, int], line: int, error: str, defines: list[str]) -> None:
        fault = _fault("syntax-error", [line], error=error, line=line)
        self.syntax_errors.append(fault)
        self._undefined.update(dict.fromkeys(defines, fault))
        self._skip(lines, fault)

    def _missing(self, name: str) -> Fault:
        defined = {getattr(step.node, "name", ""): step for step in self._steps}
        others = {other.lower(): other for other in defined if other and other not in self._functions}
        for near in difflib.get_close_matches(name.lower(), others, n=1, cutoff=0.7):
            return _fault("function-misnamed", [defined[others[near]].lines[0]], near=others[near])
        return _fault("function-missing")

    def _explain(self, error: BaseException) -> Fault:
        lines = _own_lines(traceback.walk_tb(error.__traceback__))
        traceback.clear_frames(error.__traceback__)  # they may hold all the memory there is
        match error:
            case NameError(name=str(name)) if name in self._undefined:
                return self._undefined[name]
            case MemoryError():
                return _fault("out-of-memory", lines)
            case ImportError(name=str(module)) if not is_offered(module):
                return _fault("import-refused", lines, module=module, libraries=", ".join(LIBRARIES))
            case NotImplementedError():
                return _fault("not-implemented", lines)
            case PermissionError() | FileNotFoundError() | EOFError():
                return _fault("not-allowed", lines, error=_summary(error))
            case RuntimeError(args=("can't start new thread",)):
                return _fault("no-threads", lines)
            case TypeError() if not lines:
                return _fault("wrong-signature", error=_summary(error))
        return _fault("exception", lines, error=_summary(error))


def _fault(message_id: str, lines: Iterable[int] = (), **values: str | int) -> Fault:
    return {"id": message_id, "values": values, "lines": list(lines)}


def _summary(error: BaseException) -> str:
    text = traceback.format_exception_only(error)[-1].strip()[:1000].removeprefix("submission.")
    return re.sub(r" \(/[^()]*\)$", "", text)  # an ImportError ends with a path on this machine


def _own_lines(frames: Iterable[tuple[FrameType, int]]) -> list[int]:
    lines = [line for frame, line in frames if frame.f_code.co_filename == FILENAME and line]
    return list(dict.fromkeys(reversed(lines)))[:MAX_LINES][::-1]


def _report_where(_signal: int, frame: FrameType | None) -> NoReturn:
    """The grader is about to stop us. Exiting from here, unlike raising, cannot be caught by a bare `except`."""
    try:
        _send({"type": "stopped", "lines": _own_lines(reversed(list(traceback.walk_stack(frame))))})
    finally:
        os._exit(1)


def _show_warning(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, file: Any = None, line: Any = None
) -> None:
    place = f"{FILENAME}:{lineno}: " if filename == FILENAME else ""
    print(f"{place}{category.__name__}: {message}")


def _seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    # Where default_rng() gets its entropy: the same file must get the same score.
    vars(np.random.bit_generator)["randbits"] = random.getrandbits


def _callback(number: int) -> Callable[..., Any]:
    def call_grader(*arguments: Any, **keywords: Any) -> Any:
        _send({"type": "callback", "number": number, "arguments": list(arguments), "keywords": keywords})
        reply = _receive()
        if reply["type"] == "refused":
            raise ValueError("the grader refused these arguments")
        return reply["value"]

    return call_grader


def _send(message: dict[str, Any]) -> None:
    with contextlib.suppress(Exception):  # the submission may have closed or replaced it
        sys.stdout.flush()
    try:
        frame = wire.encode(message)
    except Exception as error:
        fault = _fault("result-unreadable", error=str(error)[:200])
        frame = wire.encode({"type": "fault", "fault": fault})
    unsent = memoryview(frame)
    while unsent:
        unsent = unsent[os.write(CHANNEL, unsent) :]


def _receive() -> Any:
    frame = bytearray()
    while missing := wire.frame_size(frame) - len(frame):
        received = os.read(CHANNEL, missing)
        if not received:
            os._exit(0)
        frame += received
    return wire.decode(frame, _callback)
