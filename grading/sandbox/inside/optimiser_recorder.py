"""Record what a library's optimiser is told: the points at which it calls the student's functions, and their values."""

import ast
import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from grading.sandbox.inside.ast_helpers import name_of

KEPT = 150  # of the first evaluations, and of the last
MAX_SIZE = 256
_OPTIMISER = re.compile(r"minimize|fmin(_\w+)?|basinhopping")
_FUNCTIONS = ("fun", "func", "f", "jac", "fprime")
_CONSTRAINTS = ("bounds", "constraints", "eqcons", "ieqcons", "f_eqcons", "f_ieqcons")


class OptimiserRecorder:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._calls = 0
        self._first: list[dict[str, Any]] = []
        self._last: deque[dict[str, Any]] = deque(maxlen=KEPT)

    def describe(self) -> list[dict[str, Any]]:
        return [*self._first, *self._last]

    def instrument(self, tree: ast.AST) -> None:
        """Pass the functions that an unconstrained optimiser is given through `__optimisers__.watched`."""
        for call in [node for node in ast.walk(tree) if isinstance(node, ast.Call)]:
            if _OPTIMISER.fullmatch(name_of(call.func)) and not any(word.arg in _CONSTRAINTS for word in call.keywords):
                call.args[:1] = [_watched(function, call) for function in call.args[:1]]
                for keyword in call.keywords:
                    if keyword.arg in _FUNCTIONS:
                        keyword.value = _watched(keyword.value, call)

    def watched(self, function: Any, line: int) -> Any:
        return self._recording(function, line) if callable(function) else function

    def _recording(self, function: Callable[..., Any], line: int) -> Callable[..., Any]:
        defined_on = getattr(getattr(function, "__code__", None), "co_firstlineno", line)
        self._calls += 1
        place = {
            "line": line,
            "call": self._calls,
            "function": getattr(function, "__name__", ""),
            "defined_on": defined_on,
        }

        def recorded(*arguments: Any, **keywords: Any) -> Any:
            returned = function(*arguments, **keywords)
            with suppress(ValueError, TypeError, IndexError):
                point = np.array(arguments[0], dtype=float).ravel()
                is_pair = isinstance(returned, tuple) and np.size(returned[-1]) > 1  # a cost, and its gradient
                for part in returned if is_pair else [returned]:
                    value = np.array(part, dtype=float).ravel()
                    if value.size <= point.size <= MAX_SIZE:
                        kept = self._first if len(self._first) < KEPT else self._last
                        kept.append(place | {"point": point, "value": value})
            return returned

        return recorded


def _watched(function: ast.expr, call: ast.Call) -> ast.expr:
    if isinstance(function, ast.Starred) or name_of(getattr(function, "func", None)) == "watched":
        return function
    watch = ast.Attribute(ast.Name("__optimisers__", ast.Load()), "watched", ast.Load())
    wrapped = ast.Call(watch, [function, ast.Constant(call.lineno)], [])
    return ast.fix_missing_locations(ast.copy_location(wrapped, function))
