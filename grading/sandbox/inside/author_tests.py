"""Run the cells of an author's tests.py, in a process that no submission enters.

The tests use the student's objects through proxies. The grader relays each operation to `remote_objects`.
"""

import ast
import builtins
import contextlib
import numbers
import re
import traceback
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from grading.sandbox import wire
from grading.sandbox.inside.ast_helpers import assigned_names
from grading.sandbox.inside.faults import error_summary
from grading.sandbox.inside.randomness import random_state, set_random_state, set_seed
from grading.sandbox.inside.remote_objects import box_numbers, is_data, map_leaves, unbox_numbers
from grading.sandbox.inside.stubs import NOTEBOOK_BUILT_INS, STUBS
from grading.sandbox.libraries import package_of
from grading.source.parsing import parse

TESTS = "tests.py"
_PROXY_ONLY_OPERATIONS = ("eq", "lt", "le", "add", "sub", "matmul")
_OTHER_OPERATIONS = (
    *("len", "bool", "repr", "str", "float", "int", "hash", "iter", "next", "getitem", "setitem", "contains"),
    *("neg", "mul", "truediv", "pow"),
)


class Abandoned(BaseException):
    """The submission gave no answer, and the test fails whatever it does next."""


class Remote:
    """A proxy for an object in the student's process. Its own attributes are dunders, to hide none of the object's."""

    def __init__(self, request: Callable[..., Any], number: int) -> None:
        vars(self).update(__request__=request, __number__=number)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self.__request__("call", self, *arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__array", "__pandas", "_typ")):  # libraries probe for these
            raise AttributeError(name)
        return self.__request__("getattr", self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self.__request__("setattr", self, name, value)

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, Remote) and self.__request__("isinstance", value, self) is True


def _forward(operation: str) -> Callable[..., Any]:
    def forwarded(self: Remote, *others: Any) -> Any:
        # An object that claims to equal anything must not be asked about an expected value, nor get to see it.
        if operation in _PROXY_ONLY_OPERATIONS and not isinstance(others[0], Remote):
            return NotImplemented
        return self.__request__(operation, self, *others)

    return forwarded


for _operation in (*_PROXY_ONLY_OPERATIONS, *_OTHER_OPERATIONS):
    setattr(Remote, f"__{_operation}__", _forward(_operation))


class _TestGlobals(dict[str, Any]):
    """The tests' globals. Reading, setting or deleting one of the student's names acts on the student's process."""

    def __init__(self, runner: "CellRunner") -> None:
        super().__init__(
            __name__="tests",
            __builtins__=vars(builtins) | NOTEBOOK_BUILT_INS | {"__import__": _import, "isinstance": _isinstance},
        )
        self._runner = runner
        self.left_undefined: set[str] = set()  # the names that a cell would have assigned, had it not failed
        self.missed = ""  # one of those that the running cell has read

    def __missing__(self, name: str) -> Any:
        if name not in self._runner.student_names:
            if name in self.left_undefined:
                self.missed = name
            raise KeyError(name)
        value = self._runner.request(name, "get")
        return self.setdefault(name, value) if isinstance(value, Remote) else value

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        if name in self._runner.student_names and self._runner.is_graded and callable(value):
            self._runner.request(name, "bind", value)

    def __delitem__(self, name: str) -> None:
        if name not in self._runner.student_names:
            super().__delitem__(name)
        elif self._runner.is_graded:
            self.pop(name, None)
            self._runner.request(name, "unbind")


class CellRunner:
    def __init__(self, student_names: list[str], send: Callable[[Any], None], receive: Callable[[], Any]) -> None:
        self.student_names = student_names
        self.is_graded = False  # whether the running cell has points
        self._send = send
        self._receive = receive
        self._globals = _TestGlobals(self)
        self._callbacks: list[Callable[..., Any]] = []

    def serve(self) -> NoReturn:
        """Answer each request of the grader, which is to restart with a seed or to run a cell."""
        failure = None
        while True:
            self._send({"done": failure})
            request = self._receive()
            failure = None
            if "restart" in request:
                self._globals = _TestGlobals(self)
                self._callbacks = []
                set_seed(request["restart"])
            elif request["points"] is None:
                self._run_setup_cell(request["cell"])
            else:
                failure = self._run_graded_cell(request["cell"], request["points"])

    def _run_setup_cell(self, source: str) -> None:
        """Run a cell that has no points, going on after errors. It cannot replace the student's names."""
        self.is_graded = False
        for statement in parse(source).statements:
            with contextlib.suppress(BaseException):
                self._execute(statement)
        for name in self.student_names:
            self._globals.pop(name, None)

    def _run_graded_cell(self, source: str, points: float) -> dict[str, Any] | None:
        """Run a cell, and return its failure or None."""
        self.is_graded = True
        self._globals.missed = ""
        parsed = parse(source)
        if parsed.broken:
            return {"line": parsed.broken[0].first_line, "error": "SyntaxError"}
        value = None
        for statement in parsed.statements:
            try:
                value = self._execute(statement)
            except BaseException as error:
                assigned = assigned_names(ast.Module(parsed.statements, []))
                self._globals.left_undefined |= assigned - vars(builtins).keys()
                line = _failing_line(error) or statement.lineno
                return {"line": line, "error": error_summary(error), "call": getattr(error, "_call_number", None)}
            if self._globals.missed:  # the test caught a NameError that was not the student's
                return {"line": statement.lineno, "error": f"NameError: name {self._globals.missed!r} is not defined"}
        # A cell that ends in a number awards that many of its points.
        if isinstance(value, numbers.Real) and not isinstance(value, bool) and points and 0 <= float(value) < points:
            return {"line": parsed.statements[-1].lineno, "error": f"{float(value):g} < {points:g}"}
        return None

    def _execute(self, statement: ast.stmt) -> Any:
        if isinstance(statement, ast.Expr):
            return eval(compile(ast.Expression(statement.value), TESTS, "eval"), self._globals)
        return exec(compile(ast.Module([statement], []), TESTS, "exec"), self._globals)

    def request(self, name: str, operation: str, /, *arguments: Any, **keywords: Any) -> Any:
        """Have the student's process carry out an operation, on behalf of the student's name `name`."""

        def from_wire(value: Any) -> Any:
            if isinstance(value, wire.Handle):
                return Remote(partial(self.request, name), value.number)
            return unbox_numbers(value)

        message = {"function": name, "reach": operation, "random": random_state() if operation == "call" else None}
        self._send(message | map_leaves(self._to_wire, {"arguments": list(arguments), "keywords": keywords}))
        while "invoke" in (reply := self._receive()):  # the student's code calls a function that a test gave it
            try:
                positional, named = map_leaves(from_wire, (reply["arguments"], reply["keywords"]))
                result = self._callbacks[reply["invoke"]](*positional, **named)
                self._send({"done": map_leaves(self._to_wire, result)})
            except Exception as error:
                self._send({"refused": error_summary(error)})
        if "raised" in reply:
            raise _rebuild_exception(reply["raised"], reply["text"], reply["call"])
        if operation == "call":
            set_random_state(reply["random"])
            for original, after in zip(arguments, reply["after"], strict=False):
                _copy_back(original, map_leaves(from_wire, after))
        return map_leaves(from_wire, reply["value"])

    def _to_wire(self, value: Any) -> Any:
        if isinstance(value, Remote):
            return wire.Handle(value.__number__)
        if callable(value) and not is_data(value):
            self._callbacks.append(value)
            return wire.Handle(-len(self._callbacks))  # a negative handle is a callback
        return box_numbers(value)


def _failing_line(error: BaseException) -> int | None:
    """Return the top-level line of tests.py that was running when the error was raised."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_code.co_name == "<module>" and frame.f_code.co_filename == TESTS:
            return line
    return None


def _rebuild_exception(kind: str, text: str, call: int) -> BaseException:
    """Return an exception of the built-in class named `kind`, or Abandoned if there is none."""
    known = getattr(builtins, kind, None)
    error: BaseException = Abandoned()
    if isinstance(known, type) and issubclass(known, Exception):
        error = Exception(text)
        with contextlib.suppress(TypeError):  # a few need more arguments
            error = known(text)
    vars(error)["_call_number"] = call
    return error


def _copy_back(original: Any, after: Any) -> None:
    """Apply to a test's argument the changes that the student's function made to its copy."""
    if isinstance(original, np.ndarray) and isinstance(after, np.ndarray):
        if original.shape == after.shape and original.flags.writeable:
            original[...] = after
    elif isinstance(original, list) and isinstance(after, list):
        original[:] = after
    elif isinstance(original, dict | set) and isinstance(after, dict | set) and isinstance(original, type(after)):
        original.clear()
        original.update(after)


def _isinstance(value: Any, kinds: Any) -> bool:
    """Like `isinstance`, but a proxy counts as its object, such as a fitted model."""
    if isinstance(kinds, tuple):
        return any(_isinstance(value, kind) for kind in kinds)
    if isinstance(value, Remote) and isinstance(kinds, type):
        return f"{kinds.__module__}.{kinds.__qualname__}" in value.__request__("classes", value)
    return isinstance(value, kinds)


def _import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
    if package_of(name) == "nose":
        return _nose()
    return STUBS.get(package_of(name)) or builtins.__import__(name, globals, locals, fromlist, level)


def _nose() -> Any:
    """Return a substitute for nose, from which older notebooks take unittest's assertions in snake case."""
    import unittest

    case = unittest.TestCase()
    snake_case = {re.sub("([A-Z])", r"_\1", name).lower(): name for name in dir(case)}
    tools = {alias: getattr(case, name) for alias, name in snake_case.items() if alias.startswith("assert_")}
    tools |= {"eq_": case.assertEqual, "ok_": case.assertTrue, "assert_equals": case.assertEqual}
    return SimpleNamespace(**tools, __all__=list(tools), tools=SimpleNamespace(**tools))
