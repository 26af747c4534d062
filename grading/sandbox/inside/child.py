"""The confined process: load a submission, then call its functions as the grader asks.

The submission shares this interpreter and can forge any message, so the grader believes nothing but the numbers,
which it judges.
"""

import contextlib
import copy
import io
import os
import random
import signal
import sys
import time
import warnings
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from types import FrameType, SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from grading.sandbox import wire
from grading.sandbox.confinement import CHANNEL
from grading.sandbox.inside import FILENAME
from grading.sandbox.inside.colab import forgive_deletions
from grading.sandbox.inside.drawing import draw_cases
from grading.sandbox.inside.editing import SURVEYOR, Editor
from grading.sandbox.inside.faults import OutOfTime, fault, lines_above
from grading.sandbox.inside.following import covering, follow
from grading.sandbox.inside.imports import forbid
from grading.sandbox.inside.outline import Outline
from grading.sandbox.inside.probing import Probe
from grading.sandbox.inside.program import Program
from grading.sandbox.inside.reaching import Reach
from grading.sandbox.inside.slips import likely_edits
from grading.sandbox.inside.testing import Tester
from grading.sandbox.inside.variations import changes

MAX_SKIPPED = 50
Reply = dict[str, Any]


def prepare() -> None:
    """In the fork server, for its children to inherit."""
    sys.stdout = sys.stderr = io.TextIOWrapper(
        io.BufferedWriter(io.FileIO(1, "w", closefd=False)), encoding="utf-8", errors="backslashreplace"
    )
    warnings.showwarning = _show_warning
    signal.signal(signal.SIGXCPU, _report_where)
    signal.signal(signal.SIGALRM, _stop_trial)


def serve_calls() -> NoReturn:
    forgive_deletions()
    _send({"type": "ready"})
    request = _receive()
    _seed(request["seed"])
    _attach(request["files"])
    # A role is for the author's code, in a process that no submission ever enters.
    if request.get("role") == "test":
        Tester(request["functions"], partial(_send, exact=True), _receive).serve(_seed)
    if request.get("role") == "draw":
        _send(draw_cases(request), exact=True)
        os._exit(0)
    server = Server(*(request[name] for name in ("source", "functions", "libraries", "forbidden", "variables")))
    sys.meta_path.insert(0, server.program.imports)
    server.program.load()
    _send({"skipped": server.program.skipped[:MAX_SKIPPED], "syntax_errors": server.program.syntax_errors[:5]})
    while True:
        _send(server.answer(_receive()), exact=request["exact"])


def _attach(files: dict[str, bytes]) -> None:
    with contextlib.suppress(PermissionError):  # without Landlock there are no files
        for name, data in files.items():
            Path(name).write_bytes(data)


class Server:
    def __init__(
        self, source: str, functions: list[str], libraries: list[str], forbidden: list[str], variables: bool = False
    ) -> None:
        self.program = Program(source, functions, libraries, variables=variables)
        self._source = source
        self._reach = Reach(self.program)
        self._objects: list[Any] = []
        self._forbidden_calls: list[str] = []
        self._first_trouble: dict[str, int] = {}  # lines, by NumPy's words for it
        for call in forbidden:
            forbid(call, self._forbidden_calls)

    @cached_property
    def _editor(self) -> Editor:
        return Editor(self.program)

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self._editor, self._source)

    @cached_property
    def _probe(self) -> Probe:
        return Probe(self._outline.watched)

    def _tell(self, question: str) -> Any:
        if question == "outline":
            outline = self._outline
            return {"spots": outline.spots(), "changes": changes(outline), "parameters": outline.parameters()}
        return (likely_edits if question == "edits" else Editor.effort)(self._editor)

    def answer(self, request: dict[str, Any]) -> Reply:
        if "ask" in request:
            return {"type": "result", "value": self._tell(request["ask"])}
        self._first_trouble.clear()
        self._forbidden_calls.clear()
        started = time.process_time()
        try:
            # It fires again and again, since a bare `except` may swallow it.
            signal.setitimer(signal.ITIMER_REAL, request.get("seconds", 0), 0.002)
            _trial.deadline = started + request.get("seconds", 0)
            with np.errstate(invalid="call", divide="call", over="call", call=self._note_trouble):
                reply = self._carry_out(request)
            signal.setitimer(signal.ITIMER_REAL, 0)
        except BaseException as error:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raised = next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins")
            reply = {"type": "fault", "fault": self.program.explain(error), "facts": {"raised": raised}}
        if self._forbidden_calls and reply["type"] == "result":
            reply = {"type": "fault", "fault": fault("forbidden-call", call=self._forbidden_calls[0])}
        trouble = {
            "nan_line": self._first_trouble.get("invalid value"),
            "inf_line": next(iter(self._first_trouble.values()), None),
        }
        facts = {"seconds": time.process_time() - started, "stood_in": sorted(self.program.imports.stood_in)}
        facts |= {"seen": self._probe.notes()} if request.get("watch") == "values" else {}
        facts = reply.get("facts", {}) | facts | trouble
        return reply | {"facts": {name: fact for name, fact in facts.items() if fact}}

    def _carry_out(self, request: dict[str, Any]) -> Reply:
        if request.get("watch") == "values":
            self._editor.use(request["edits"], self._probe)
            self._probe.start()
        elif "edits" in request:
            self._editor.use(request["edits"], SURVEYOR if request.get("watch") == "survey" else None)
        if "reach" in request:
            return self._reach.carry_out(request)
        owner = self._objects[request["object"]] if "object" in request else None
        target = getattr(owner, request["member"]) if "object" in request else self.program.find(request["function"])
        if "object" not in request and isinstance(target, dict):
            return {"type": "fault", "fault": target}

        def run() -> Any:
            if "arguments" not in request:
                return target
            _seed(request["seed"])
            given = request["arguments"], request.get("keywords", {})
            arguments, keywords = copy.deepcopy(given) if "follow" in request else given
            named = {name: self._resolved(each) for name, each in keywords.items()}
            return target(*map(self._resolved, arguments), **named)  # type: ignore[operator]

        if "follow" in request:
            return {"type": "result", "value": follow(run, request["follow"])}
        lines: set[int] = set()
        with covering(lines) if request.get("watch") == "lines" else contextlib.nullcontext():
            value = run()
        if request.get("keep"):
            self._objects.append(owner if value is None else value)  # a `fit` need not return self
            value = len(self._objects) - 1
        is_itself = owner is not None and value is owner and "arguments" in request and not request.get("keep")
        return {
            "type": "result",
            "value": None if is_itself else value,
            "facts": {"lines": sorted(lines), "is_itself": is_itself},
        }

    def _resolved(self, argument: Any) -> Any:
        return self._objects[argument.number] if isinstance(argument, wire.Handle) else argument

    def _note_trouble(self, kind: str, _flag: int) -> None:
        """Only where the student's own line did it: libraries make and absorb their own."""
        frame = sys._getframe(1)
        is_numpys = "/numpy/" in frame.f_code.co_filename
        if kind not in self._first_trouble and (is_numpys or frame.f_code.co_filename == FILENAME):
            for line in lines_above(frame)[-1:]:
                self._first_trouble[kind] = line
                print(f"{FILENAME}:{line}: RuntimeWarning: {kind} encountered")


_trial = SimpleNamespace(deadline=0.0)


def _stop_trial(_signal: int, frame: FrameType | None) -> None:
    """By processor time, and only inside the submission, so that our own state stays whole."""
    if time.process_time() >= _trial.deadline and lines_above(frame):
        raise OutOfTime


def _report_where(_signal: int, frame: FrameType | None) -> NoReturn:
    """The grader is about to stop us. Exiting from here, unlike raising, cannot be caught by a bare `except`."""
    try:
        _send({"type": "stopped", "lines": lines_above(frame)})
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
