"""Instrument a submission's syntax tree, to record the shapes or the values of its expressions while it runs."""

import ast
import builtins
import sys
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from grading.sandbox.inside.ast_helpers import is_read
from grading.sandbox.inside.editing import NumberedNode, number_of
from grading.sandbox.wire import is_table

MAX_EVALUATIONS = 30  # recorded for one expression
MAX_REPRS = 4  # of an expression's first values
MAX_REPR_LENGTH = 28
PROJECTED_EVALUATIONS = (2, 4, 12)  # besides the first, since a loop often starts from zeros
PROJECTIONS = 6
MAX_PROJECTED_SIZE = 40_000
HEAD_SIZE = 16


class ArrayType(NamedTuple):
    shape: tuple[int, ...]  # () for a scalar
    kind: str  # NumPy's "b", "i" or "f"


class ShapeRecorder(ast.NodeTransformer):
    """Records the ArrayType of each expression at its first evaluation, and of the variables then in scope."""

    def __init__(self, nodes: list[NumberedNode]) -> None:
        self._nodes = nodes
        self.types: dict[int, ArrayType | None] = {}  # by node number
        self.scopes: dict[int, dict[str, ArrayType | None]] = defaultdict(dict)  # by line, then by variable
        vars(builtins)["__record_shape__"] = self._record

    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        return wrap_in_call("__record_shape__", node) if has_own_value(node) else node

    def _record(self, number: int, value: Any) -> Any:
        if number in self.types:
            return value
        self.types[number] = _array_type(value)
        frame = sys._getframe(1)
        variables = {name: held for name, held in frame.f_globals.items() if not name.startswith("__")}
        variables.update(frame.f_locals)
        for name, held in list(variables.items()):
            if type(held).__module__ == frame.f_globals["__name__"] and not callable(held):  # of a student's class
                variables |= {f"{name}.{member}": inner for member, inner in getattr(held, "__dict__", {}).items()}
        scope = self.scopes[self._nodes[number].line]
        for name, held in variables.items():
            if name not in scope and not name.startswith("."):  # ".0" is a comprehension's iterator
                scope[name] = _array_type(held)
        return value


class ValueRecorder(ast.NodeTransformer):
    """Records a summary of the first values of each watched expression, for the defence's questions."""

    def __init__(self, watched: Collection[int]) -> None:
        self._watched = watched
        self.reset()
        vars(builtins)["__record_value__"] = self._record

    def reset(self) -> None:
        self.records: dict[int, dict[str, Any]] = {}  # by node number
        self._started = time.process_time()

    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        return wrap_in_call("__record_value__", node) if number_of(node) in self._watched else node

    def _record(self, number: int, value: Any) -> Any:
        if number not in self.records:
            elapsed = time.process_time() - self._started
            self.records[number] = {"at": elapsed, "count": 0, "shape": _shape(value), "spelled": [], **_summary(value)}
        record = self.records[number]
        if record["count"] >= MAX_EVALUATIONS:
            return value
        record["count"] += 1
        if _shape(value) != record["shape"]:
            record["shape"] = None
        if record["count"] in PROJECTED_EVALUATIONS and "sketch" in record:
            record["sketch"] += _summary(value).get("sketch", [0.0] * PROJECTIONS)
            record["at"] = time.process_time() - self._started
        if record["count"] <= MAX_REPRS:
            record["spelled"].append(_short_repr(value))
        return value


def has_own_value(node: Any) -> bool:
    """Return whether the node is an expression of the student's that could be passed to a function."""
    has_slice = any(isinstance(part, ast.Slice | ast.Starred) for part in (node, *getattr(node, "elts", ())))
    return isinstance(node, ast.expr) and is_read(node) and number_of(node) >= 0 and not has_slice


def wrap_in_call(function: str, node: ast.expr) -> ast.Call:
    """Return the node for `function(number, expression)`."""
    call = ast.Call(ast.Name(function, ast.Load()), [ast.Constant(number_of(node)), node], [])
    return ast.fix_missing_locations(ast.copy_location(call, node))


def _array_type(value: Any) -> ArrayType | None:
    if type(value).__name__ in ("matrix", "ndarray", "list") or isinstance(value, int | float | np.generic):
        with suppress(ValueError, TypeError):
            array = np.asarray(value)
            return ArrayType(array.shape, array.dtype.kind) if array.dtype.kind in "bif" else None
    return None


def _shape(value: Any) -> list[int] | None:
    if isinstance(value, np.ndarray) or is_table(value):
        return list(value.shape)
    return [] if isinstance(value, int | float | np.number) and not isinstance(value, bool) else None


@cache
def _projection_matrix() -> Any:
    return np.random.default_rng(0).normal(size=(MAX_PROJECTED_SIZE, PROJECTIONS))


def _summary(value: Any) -> dict[str, list[float]]:
    """Return the first entries of a float array, and random projections of it, which keep the ratio of two arrays."""
    if isinstance(value, float | np.floating | np.ndarray | list) or is_table(value):
        with suppress(ValueError, TypeError), np.errstate(all="ignore"):
            flat = np.asarray(value).ravel()
            if flat.dtype.kind == "f" and 0 < flat.size <= MAX_PROJECTED_SIZE:
                sketch = flat @ _projection_matrix()[: flat.size]
                if np.isfinite(sketch).all():
                    return {"head": flat[:HEAD_SIZE].tolist(), "sketch": sketch.tolist()}
    return {}


def _short_repr(value: Any) -> str:
    """Return the repr of a value that a person could work out exactly, or "" for any other."""
    if type(value) in (str, list, tuple) and len(value) > MAX_REPR_LENGTH:
        return ""
    items = value if type(value) in (list, tuple) else [value]
    text = repr(value) if all(map(_is_simple, items)) else ""
    return text if len(text) <= MAX_REPR_LENGTH else ""


def _is_simple(value: Any) -> bool:
    """Return whether the value is a bool, a string, or a small multiple of a quarter."""
    return type(value) in (bool, str) or (type(value) in (int, float) and abs(value) < 1e6 and value * 4 % 1 == 0)
