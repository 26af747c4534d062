"""The main loop of the confined process: load a submission, then answer the grader's requests.

The submission shares this interpreter and can forge any message, so the grader validates and judges every reply.
"""

import contextlib
import io
import os
import signal
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from grading.sandbox import wire
from grading.sandbox.confinement import CHANNEL
from grading.sandbox.inside import FILENAME
from grading.sandbox.inside.author_tests import CellRunner
from grading.sandbox.inside.calls import CallHandler
from grading.sandbox.inside.case_generation import generate_cases
from grading.sandbox.inside.clocks import use_own_time
from grading.sandbox.inside.colab import ignore_scratch_deletions
from grading.sandbox.inside.faults import fault, stack_lines
from grading.sandbox.inside.judge_script import ScriptRunner
from grading.sandbox.inside.plots import PlotSender
from grading.sandbox.inside.program import StudentProgram
from grading.sandbox.inside.randomness import replace_entropy, set_seed

MAX_SKIPPED = 50
MAX_ERRORS = 5


def install_handlers() -> None:
    """Set up output, warnings and the stop signal. The fork server calls this, and its children inherit them."""
    sys.stdout = sys.stderr = io.TextIOWrapper(
        io.BufferedWriter(io.FileIO(1, "w", closefd=False)), encoding="utf-8", errors="backslashreplace"
    )
    warnings.showwarning = _show_warning
    signal.signal(signal.SIGXCPU, _send_traceback_and_exit)


def serve_calls() -> NoReturn:
    ignore_scratch_deletions()
    _send({"type": "ready"})
    request = _receive()
    use_own_time()
    replace_entropy()
    set_seed(request["seed"])
    with contextlib.suppress(PermissionError):  # without Landlock no file can be opened
        for name, data in request["files"].items():
            Path(name).write_bytes(data)
    # A request with a role runs an author's code, in a process that no submission ever enters.
    if request.get("role") == "test":
        CellRunner(request["functions"], partial(_send, exact=True), _receive).serve()
    if request.get("role") == "judge":
        script = ScriptRunner(request["source"])
        _send(script.load())
        while True:
            _send(script.answer(_receive()))
    if request.get("role") == "draw":
        _send(generate_cases(request), exact=True)
        os._exit(0)
    _serve_submission(request)


def _serve_submission(request: dict[str, Any]) -> NoReturn:
    program = StudentProgram(
        request["source"], request["functions"], request["libraries"], request["variables"], request["script"]
    )
    plots = PlotSender(partial(_send, exact=True)) if request["plots"] else None
    handler = CallHandler(program, request["forbidden"])
    sys.meta_path.insert(0, program.imports)
    signal.signal(signal.SIGXCPU, partial(_send_traceback_and_exit, program=program))
    program.load()
    reply = {
        "skipped": program.skipped[:MAX_SKIPPED],
        "syntax_errors": program.syntax_errors[:MAX_ERRORS],
        "script_errors": program.script_errors[:MAX_ERRORS],
    }
    while True:
        if plots:
            plots.flush()
        _send(reply, exact=request["exact"])
        reply = handler.answer(_receive())


def _send_traceback_and_exit(_signal: int, frame: FrameType | None, program: StudentProgram | None = None) -> NoReturn:
    """Tell the grader which lines are running. Exiting, unlike raising, cannot be caught by a bare `except`."""
    try:
        lines = stack_lines(frame)
        _send({"type": "stopped", "lines": lines, "to_loop": program.lines_to_loop(lines) if program else lines})
    finally:
        os._exit(1)


def _show_warning(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, file: Any = None, line: Any = None
) -> None:
    place = f"{FILENAME}:{lineno}: " if filename == FILENAME else ""
    print(f"{place}{category.__name__}: {message}")


def _callback(number: int) -> Callable[..., Any]:
    """Return a function that calls the grader's callback of this number."""

    def call_grader(*arguments: Any, **keywords: Any) -> Any:
        _send({"type": "callback", "number": number, "arguments": list(arguments), "keywords": keywords})
        reply = _receive()
        if reply["type"] == "refused":
            raise ValueError("the grader refused these arguments")
        return reply["value"]

    return call_grader


def _send(message: dict[str, Any], *, exact: bool = False) -> None:
    with contextlib.suppress(Exception):  # the submission may have closed or replaced it
        sys.stdout.flush()
    try:
        frame = wire.encode(message, exact=exact)
    except Exception as error:
        frame = wire.encode({"type": "fault", "fault": fault("result-unreadable", error=str(error)[:200])})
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
