"""Answer the grader's requests about a loaded submission: call its functions, perhaps edited, or describe its code."""

import signal
import sys
import time
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice
from types import FrameType
from typing import Any

import numpy as np

from grading.sandbox import wire
from grading.sandbox.inside import FILENAME
from grading.sandbox.inside.candidate_edits import candidate_edits
from grading.sandbox.inside.defence_changes import defence_changes
from grading.sandbox.inside.dependence import DependenceLister
from grading.sandbox.inside.editing import ProgramEditor
from grading.sandbox.inside.faults import OutOfTime, fault, stack_lines
from grading.sandbox.inside.imports import forbid
from grading.sandbox.inside.models import train
from grading.sandbox.inside.origins import OriginRecorder
from grading.sandbox.inside.outline import OutlineBuilder
from grading.sandbox.inside.postmortem import Postmortem
from grading.sandbox.inside.program import StudentProgram
from grading.sandbox.inside.randomness import set_seed
from grading.sandbox.inside.recorders import ShapeRecorder, ValueRecorder
from grading.sandbox.inside.remote_objects import ObjectServer
from grading.sandbox.inside.run_recorder import RunRecorder
from grading.sandbox.inside.solver_settings import solver_settings
from grading.sandbox.inside.typed_call import run_typed_call

MAX_YIELDED = 100_000  # an iterator with more items is taken to be endless

Reply = dict[str, Any]


class CallHandler:
    def __init__(self, program: StudentProgram, forbidden: list[str]) -> None:
        self._program = program
        self._object_server = ObjectServer(program)
        self._objects: list[Any] = []  # the results that the grader asked to keep; a handle is an index
        self._forbidden_calls: list[str] = []
        self._float_errors: dict[str, int] = {}  # the first line of each kind, such as "overflow"
        self._postmortem: Postmortem | None = None  # while origins are watched
        self._deadline = 0.0
        signal.signal(signal.SIGALRM, self._stop_at_deadline)
        for call in forbidden:
            forbid(call, self._forbidden_calls)

    @cached_property
    def _editor(self) -> ProgramEditor:
        return ProgramEditor(self._program)

    @cached_property
    def _outline(self) -> OutlineBuilder:
        return OutlineBuilder(self._editor.nodes, self._program.source)

    @cached_property
    def _shapes(self) -> ShapeRecorder:
        return ShapeRecorder(self._editor.nodes)

    @cached_property
    def _values(self) -> ValueRecorder:
        return ValueRecorder(self._outline.watched)

    @cached_property
    def _states(self) -> RunRecorder:
        return RunRecorder(self._editor.nodes)

    @cached_property
    def _origins(self) -> OriginRecorder:
        return OriginRecorder(self._editor.nodes)

    def answer(self, request: dict[str, Any]) -> Reply:
        """Return the reply to a request: a result or a fault, with the facts that were measured on the way."""
        if "ask" in request:
            return {"type": "result", "value": self._describe_code(request)}
        self._postmortem = None
        self._float_errors.clear()
        self._forbidden_calls.clear()
        facts: dict[str, Any] = {}
        started = time.process_time()
        seconds = request.get("seconds", 0)  # with 0 there is no timer, and only the grader limits the time
        self._deadline = started + seconds
        try:
            # The timer repeats, since a bare `except` may swallow OutOfTime.
            signal.setitimer(signal.ITIMER_REAL, seconds, 0.002)
            with np.errstate(invalid="call", divide="call", over="call", call=self._record_float_error):
                reply = self._execute(request, facts)
            signal.setitimer(signal.ITIMER_REAL, 0)
            facts["sites"] = self._postmortem and self._postmortem.sites(reply.get("value"))
        except BaseException as error:
            signal.setitimer(signal.ITIMER_REAL, 0)
            facts["sites"] = self._postmortem and self._postmortem.sites(error)
            facts["raised"] = next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins")
            reply = {"type": "fault", "fault": self._program.fault_for(error)}
        if self._forbidden_calls and reply["type"] == "result":
            facts.clear()
            reply = {"type": "fault", "fault": fault("forbidden-call", call=self._forbidden_calls[0])}
        facts |= {
            "seconds": time.process_time() - started,
            "stood_in": sorted(self._program.imports.stubbed),
            "seen": self._values.records if request.get("watch") == "values" else None,
            "recording": self._states.finish() if request.get("watch") == "states" else None,
            "nan_line": self._float_errors.get("invalid value"),
            "inf_line": next(iter(self._float_errors.values()), None),
        }
        return reply | {"facts": {name: fact for name, fact in facts.items() if fact}}

    def _describe_code(self, request: dict[str, Any]) -> Any:
        question = request["ask"]
        if question == "edits":
            return candidate_edits(self._editor.nodes, self._shapes, request["lines"])
        if question == "dependences":
            return DependenceLister(self._editor.nodes).list_all()
        if question == "effort":
            return solver_settings(self._editor.nodes)
        return {
            "spots": self._outline.expressions(),
            "changes": defence_changes(self._outline),
            "parameters": self._outline.parameters(),
            "statements": self._outline.statements(),
        }

    def _execute(self, request: dict[str, Any], facts: dict[str, Any]) -> Reply:
        watch = request.get("watch")
        if watch == "values":
            self._editor.apply(request["edits"], self._values)
            self._values.reset()
        elif watch == "states":
            self._editor.apply(request["edits"], self._states)
            self._states.start(request["function"], request["result_names"], request["max_writes"])
        elif watch == "origins":
            self._editor.apply(request["edits"], self._origins)
            self._origins.reset()
            statements = [step.node for file in self._program.files for step in file.chosen]
            self._postmortem = Postmortem(self._origins, request["function"], statements)
        elif "edits" in request:
            self._editor.apply(request["edits"], self._shapes if watch == "survey" else None)
        if "typed" in request:
            return {"type": "result", "value": run_typed_call(self._program, request)}
        if "reach" in request:
            return self._object_server.execute(request)
        if "object" in request:
            owner = self._objects[request["object"]]
            target = getattr(owner, request["member"])
        else:
            owner = None
            target = self._program.find(request["function"])
            if isinstance(target, dict):
                return {"type": "fault", "fault": target}
        value = self._call(partial(train, target) if request.get("keep") == "model" else target, request)
        if request.get("keep"):
            self._objects.append(owner if value is None else value)  # a `fit` need not return self
            value = len(self._objects) - 1
        elif owner is not None and value is owner and "arguments" in request:
            facts["is_itself"] = True
            value = None
        return {"type": "result", "value": _with_lists(value)}

    def _call(self, target: Any, request: dict[str, Any]) -> Any:
        if "arguments" not in request:  # it only reads an attribute
            return target
        set_seed(request["seed"])
        keywords = {name: self._resolve(value) for name, value in request.get("keywords", {}).items()}
        return target(*map(self._resolve, request["arguments"]), **keywords)

    def _resolve(self, argument: Any) -> Any:
        return self._objects[argument.number] if isinstance(argument, wire.Handle) else argument

    def _record_float_error(self, kind: str, _flag: int) -> None:
        """Record an error in the student's code or in NumPy. Other libraries cause and handle their own."""
        frame = sys._getframe(1)
        filename = frame.f_code.co_filename
        if not (filename == FILENAME or "/numpy/" in filename):
            return
        if self._postmortem:
            self._postmortem.note_float_error(kind, frame)
        if kind not in self._float_errors and (lines := stack_lines(frame)):
            self._float_errors[kind] = lines[-1]
            print(f"{FILENAME}:{lines[-1]}: RuntimeWarning: {kind} encountered")

    def _stop_at_deadline(self, _signal: int, frame: FrameType | None) -> None:
        """Raise once the CPU time is used up, but only under the student's code, so that our own state stays whole."""
        if time.process_time() >= self._deadline and stack_lines(frame):
            raise OutOfTime


def _with_lists(value: Any) -> Any:
    """Return the result with a list for a generator or other iterator, be that the whole or a part of its tuple."""
    # Any other tuple stays the same object, by which a postmortem finds where it was made.
    if type(value) is tuple and any(isinstance(part, Iterator) for part in value):
        return tuple(map(_with_lists, value))
    if isinstance(value, Iterator) and len(items := list(islice(value, MAX_YIELDED + 1))) <= MAX_YIELDED:
        return items
    return value
