"""Run an author's judge.py on arguments and results. A submission's results arrive here only as data."""

import ast
import copy
import inspect
import traceback
from typing import Any

import numpy as np

from grading.sandbox.inside.faults import error_summary
from grading.sandbox.inside.randomness import set_seed

FILE = "judge.py"


class ScriptRunner:
    def __init__(self, source: str) -> None:
        self._source = source
        self._namespaces: dict[str, dict[str, Any]] = {}  # by the source that overrides judge.py

    def load(self) -> dict[str, Any]:
        try:
            self._namespace("")
        except BaseException as error:
            return _describe(error)
        return {}

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        """Return a function's value at each point, with NaN where it raises, and the first such error."""
        values = np.full(len(request["points"]), np.nan)
        read = _as_truth if request["is_condition"] else _as_number
        errors = []
        try:
            function = self._namespace(request["overrides"])[request["function"]]
            names = inspect.signature(function).parameters
        except BaseException as error:
            return {"values": values, **_describe(error)}
        set_seed(0)
        for index, point in enumerate(request["points"]):
            given = request["fixed"] | point
            try:
                with np.errstate(all="ignore"):
                    values[index] = read(function(**{name: _copy(given[name]) for name in names if name in given}))
            except BaseException as error:
                errors.append(error)
        return {"values": values, **(_describe(errors[0]) if errors else {})}

    def _namespace(self, overrides: str) -> dict[str, Any]:
        """Return the names of judge.py, once the imports and functions in `overrides` have replaced its own."""
        if overrides not in self._namespaces:
            namespace: dict[str, Any] = {"__name__": "judge", "np": np}
            exec(compile(self._source, FILE, "exec"), namespace)
            kept = (ast.Import, ast.ImportFrom, ast.FunctionDef)
            statements: list[ast.stmt] = [node for node in ast.parse(overrides).body if isinstance(node, kept)]
            exec(compile(ast.Module(statements, []), "overrides", "exec"), namespace)
            self._namespaces[overrides] = namespace
        return self._namespaces[overrides]


def _copy(value: Any) -> Any:
    """Return a copy, since the author's function may change what it is given."""
    return value.copy() if isinstance(value, np.ndarray) else copy.deepcopy(value)


def _as_number(value: Any) -> float:
    if value is None or np.size(value) != 1:
        raise TypeError(f"expected one number, got {'None' if value is None else np.shape(value)}")
    return float(np.asarray(value).item())


def _as_truth(value: Any) -> float:
    if np.asarray(value).dtype != bool:
        raise TypeError(f"expected True or False, got {type(value).__name__}")
    return float(np.all(value))


def _describe(error: BaseException) -> dict[str, Any]:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == FILE]
    return {"error": error_summary(error), "line": lines[-1] if lines else 0}
