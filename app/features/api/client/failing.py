"""Hold the instance on which a report failed, and run the student's code on it."""

from __future__ import annotations

import ast
import inspect
import runpy
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from .messages import MargemError, _


def names_in(statement: ast.stmt) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}


def run_statements(statements: list[ast.stmt], names: dict[str, Any]) -> None:
    exec(compile(ast.Module(statements, []), "<failing>", "exec"), names)


class Failing:
    """The variables of the instance on which the last report failed. Call it to run your code on them again.

    They are kept here, so that your own `X` and `y` stay as they are.
    """

    __slots__ = ("__dict__", "_calls", "_made", "_script")

    def __init__(self) -> None:
        self._clear()

    def __call__(self) -> None:
        if not (self._calls or vars(self)):
            raise MargemError(_("The last report has no failing instance."))
        student_globals = runpy.run_path(self._script) if self._script else vars(sys.modules["__main__"])
        run_statements(self._calls, {**student_globals, **self._made, **vars(self)})

    def __repr__(self) -> str:
        lines = [*(f"{name} = {value!r}" for name, value in vars(self).items()), *map(ast.unparse, self._calls)]
        return "\n".join(lines) or _("The last report has no failing instance.")

    def _clear(self) -> None:
        vars(self).clear()
        self._calls: list[ast.stmt] = []
        self._made: dict[str, Any] = {}
        self._script: str | None = None

    def _load(self, code: str, functions: Sequence[str], script: str | None) -> None:
        """Run the part of `code` that builds the instance, and keep the calls of the required `functions` for later."""
        self._calls = ast.parse(code).body
        self._script = script
        with suppress(Exception):  # such as a library that is not installed: `failing()` will show it
            while self._calls and names_in(self._calls[0]).isdisjoint(functions):
                run_statements(self._calls[:1], self._made)
                del self._calls[0]
            if self._calls and not script:
                self._name_arguments(functions)
        for name, value in self._made.items():
            if not name.startswith("_") and not inspect.ismodule(value):
                vars(self)[name] = value
        if names := ", ".join(f"failing.{name}" for name in vars(self)):
            print(_("The instance is in %(names)s.", names=names), end=" ")
        print(_("failing() runs your code on the instance again."))

    def _name_arguments(self, functions: Sequence[str]) -> None:
        """Turn the values written out in the first call into variables, named after the function's parameters."""
        calls = (node for node in ast.walk(self._calls[0]) if isinstance(node, ast.Call))
        call = next(node for node in calls if getattr(node.func, "id", "") in functions)
        signature = inspect.signature(vars(sys.modules["__main__"])[ast.unparse(call.func)])
        keywords = {keyword.arg or "": keyword.value for keyword in call.keywords}
        given = signature.bind(*call.args, **keywords).arguments
        for name, node in given.items():
            if isinstance(node, ast.expr) and not isinstance(node, (ast.Name, ast.Starred)) and name not in self._made:
                self._made[name] = eval(ast.unparse(node), self._made)
                variable = ast.copy_location(ast.Name(name, ast.Load()), node)
                call.args = [variable if argument is node else argument for argument in call.args]
                for keyword in call.keywords:
                    keyword.value = variable if keyword.value is node else keyword.value
