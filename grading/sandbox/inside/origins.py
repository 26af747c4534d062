"""Record the latest value of every expression, and follow a value back to the expression that made it."""

import ast
import builtins
import itertools
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from grading.sandbox.inside.ast_helpers import name_of
from grading.sandbox.inside.editing import NumberedNode, number_of
from grading.sandbox.inside.recorders import has_own_value, wrap_in_call

MAX_HOPS = 40
_FILLING_METHODS = ("append", "extend", "add", "insert")


class OriginRecorder(ast.NodeTransformer):
    def __init__(self, nodes: list[NumberedNode]) -> None:
        self.nodes = nodes
        self.reset()
        vars(builtins)["__record_origin__"] = self._record

    def reset(self) -> None:
        self._latest: dict[int, tuple[int, Any]] = {}  # by node number
        self._clock = itertools.count()

    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        return wrap_in_call("__record_origin__", node) if has_own_value(node) else node

    def _record(self, number: int, value: Any) -> Any:
        self._latest[number] = (next(self._clock), value)
        return value

    def has_run(self, node: Any) -> bool:
        return number_of(node) in self._latest

    def value(self, node: Any) -> Any:
        return self._latest[number_of(node)][1]

    def time(self, node: Any) -> int:
        return self._latest[number_of(node)][0]

    def last_evaluated(self) -> NumberedNode | None:
        return self.nodes[max(self._latest, key=lambda number: self._latest[number][0])] if self._latest else None

    def operands(self, node: Any) -> list[Any]:
        """Return the expressions that a node computes on. A method's object is one; a function or module is not."""
        if isinstance(node, ast.IfExp | ast.BoolOp):
            return sorted(filter(self.has_run, ast.iter_child_nodes(node)), key=self.time)[-1:]
        if isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp):
            return [loop.iter for loop in node.generators[:1]]
        parts = [part for child in ast.iter_child_nodes(node) for part in _unpacked(child, node)]
        return [part for part in filter(self.has_run, parts) if _is_data(self.value(part))]

    def origin(self, node: Any, has_trait: Callable[[Any], bool]) -> list[Any]:
        """Return the expressions by which a trait reached the node's value, ending at the one that brought it about.

        The list is empty if the trait came with an argument of the grader's, or the way back was overwritten.
        """
        path = [node]
        while len(path) < MAX_HOPS:
            source = self.source(path[-1])
            if source is None and isinstance(path[-1], ast.Name):
                break
            source = source or next((part for part in self.operands(path[-1]) if has_trait(self.value(part))), None)
            if source is None:
                return path
            if self.time(source) > self.time(path[-1]):
                break
            path.append(source)
        return []

    def source(self, node: Any) -> Any:
        """Return the expression whose very value a variable, or a call of the student's function, passed on."""
        time, value = self._latest[number_of(node)]
        holders = [self.nodes[number] for number, (when, held) in self._latest.items() if held is value and when < time]
        holders.sort(key=lambda holder: self.time(holder.node), reverse=True)
        if isinstance(node, ast.Call):
            returned = (held for held in holders if isinstance(held.parent, ast.Return))
            return next((held.node for held in returned if self.time(held.node) == time - 1), None)
        if not isinstance(node, ast.Name | ast.Attribute):
            return None
        assigned = {getattr(self.statement(writer).node, "value", None) for writer in self.writers(node)}
        # Python shares None and plain numbers, so such a value is followed only under one name.
        is_shared = value is None or type(value) in (bool, int, float)
        passed = [held.node for held in holders if not is_shared or name_of(held.node) == name_of(node)]
        return next((held.node for held in holders if held.node in assigned), passed[-1] if passed else None)

    def writers(self, variable: ast.Name | ast.Attribute) -> list[NumberedNode]:
        """Return the places that assign to a variable or attribute, or add to it."""
        function = self.nodes[number_of(variable)].function
        return [
            other
            for other in self.nodes
            if type(other.node) is type(variable) and name_of(other.node) == name_of(variable)
            if isinstance(other.node.ctx, ast.Store) or name_of(other.parent) in _FILLING_METHODS
            if isinstance(variable, ast.Attribute) or other.function is function
        ]

    def statement(self, inner: NumberedNode) -> NumberedNode:
        """Return the innermost statement around a node."""
        # A statement is numbered before its parts, and those before any statement within it.
        return next(outer for outer in reversed(self.nodes[: inner.number + 1]) if isinstance(outer.node, ast.stmt))

    def has_written(self, writer: NumberedNode) -> bool:
        statement = self.statement(writer).node
        body = statement.body[0] if isinstance(statement, ast.For) else statement
        return any(map(self.has_run, ast.walk(body)))


def _unpacked(child: Any, parent: Any) -> Iterator[Any]:
    if isinstance(child, ast.keyword | ast.Starred) or (isinstance(child, ast.Attribute) and _is_called(child, parent)):
        yield child.value
    elif isinstance(child, ast.Tuple) and isinstance(parent, ast.Subscript):
        yield from child.elts
    elif isinstance(child, ast.expr):
        yield child


def _is_called(child: Any, parent: Any) -> bool:
    return isinstance(parent, ast.Call) and parent.func is child


def _is_data(value: Any) -> bool:
    return not callable(value) and not isinstance(value, ModuleType)
