"""Describe a submission's source for its defence: its functions, and the expressions that a question can quote."""

import ast
import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from grading.sandbox.inside.ast_helpers import is_read, name_of, positional_names
from grading.sandbox.inside.editing import NumberedNode, number_of

MAX_QUOTE = 60  # characters: two lines of a phone
MAX_WATCHED = 1500
_WATCHED_TYPES = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Subscript, ast.Compare, ast.IfExp, ast.Name, ast.Attribute)
# These only convert or allocate, so there is nothing in them to work out.
_TRIVIAL_CALLS = {
    *("array", "asarray", "astype", "copy", "flatten", "float", "int", "item", "list", "matrix", "ravel", "reshape"),
    *("empty", "empty_like", "eye", "full", "len", "ones", "ones_like", "range", "tolist", "zeros", "zeros_like"),
}


class OutlineBuilder:
    def __init__(self, nodes: list[NumberedNode], source: str) -> None:
        self._nodes = nodes
        self._lines = source.split("\n")
        statements = [numbered.node for numbered in nodes if numbered.parent is None]
        all_nodes = (node for statement in statements for node in ast.walk(statement))
        self._parents = {child: node for node in all_nodes for child in ast.iter_child_nodes(node)}
        self.in_functions = [numbered for numbered in nodes if self.function_span(numbered.node)]
        watchable = [numbered.number for numbered in self.in_functions if _is_watchable(numbered)]
        self.watched = set(watchable[:MAX_WATCHED])  # the numbers of the expressions whose values are recorded

    def ancestors(self, node: Any) -> Iterator[Any]:
        while node := self._parents.get(node):
            yield node

    def function_span(self, node: Any) -> list[int] | None:
        """Return the first and last lines of the outermost function around the node, if its body holds the node."""
        for parent, child in itertools.pairwise(reversed([node, *self.ancestors(node)])):
            if isinstance(parent, ast.FunctionDef | ast.Lambda):
                body = parent.body if isinstance(parent.body, list) else [parent.body]
                return [parent.lineno, parent.end_lineno or parent.lineno] if child in body else None
        return None

    def split_line(self, node: Any) -> tuple[str, str, str]:
        """Return the node's line in three parts: the text before the node, the node's, and the text after it."""
        line = self._lines[node.lineno - 1].encode()
        parts = line[: node.col_offset], line[node.col_offset : node.end_col_offset], line[node.end_col_offset :]
        before, text, after = (part.decode(errors="replace") for part in parts)
        return before, text, after

    def quote(self, node: Any) -> str:
        """Return the node as the student wrote it, or "" if it cannot be quoted."""
        if node.lineno != node.end_lineno:
            return ""
        _before, text, _after = self.split_line(node)
        if len(text) > MAX_QUOTE or "`" in text:
            return ""
        # In a cell that was dedented or unpacked, the node's columns point at other text.
        with suppress(SyntaxError, ValueError):
            parsed = ast.parse(text if isinstance(node, ast.stmt) else f"({text})").body[0]
            return text if ast.unparse(parsed) == ast.unparse(node) else ""
        return ""

    def is_unique_in_line(self, node: Any) -> bool:
        text = self.quote(node)
        return bool(text) and self._lines[node.lineno - 1].count(text) == 1

    def watched_parts(self, node: Any) -> list[int]:
        """Return the numbers of the watched expressions in the node, outermost first."""
        return self._watched_among(ast.walk(node))[:40]

    def expressions(self) -> list[dict[str, Any]]:
        """Return a description of each watched expression."""
        return [self._describe(numbered) for numbered in self.in_functions if numbered.number in self.watched]

    def parameters(self) -> dict[str, list[str]]:
        """Return the parameter names of each function by its name, and of each method by `Class.method`."""
        found = {}
        for numbered in self._nodes:
            match numbered.node, numbered.parent:
                case ast.FunctionDef(name, given, decorator_list=decorators), ast.ClassDef(owner):
                    names = positional_names(given)
                    found[f"{owner}.{name}"] = names if decorators else names[1:]  # without `self`
                case ((ast.FunctionDef(name, given) | ast.Assign([ast.Name(name)], ast.Lambda(given))), None):
                    found[name] = positional_names(given)
        return found

    def statements(self) -> dict[int, int]:
        """Return, for each line in a function, the number of the innermost statement that covers it."""
        statements = (numbered for numbered in self.in_functions if isinstance(numbered.node, ast.stmt))
        return {line: each.number for each in statements for line in range(each.line, each.node.end_lineno + 1)}

    def _describe(self, numbered: NumberedNode) -> dict[str, Any]:
        node = numbered.node
        line = numbered.line
        variable = ""
        match numbered.parent:
            case ast.Assign([ast.Name() | ast.Attribute() as target]) if numbered.field == "value":
                variable = self.quote(target)
                line = target.lineno if variable else line
        parent = next((ancestor for ancestor in self.ancestors(node) if not isinstance(ancestor, ast.Tuple)), None)
        function = getattr(node, "func", None)
        operands = [child for child in ast.iter_child_nodes(node) if child is not function]
        if isinstance(function, ast.Attribute):
            operands.append(function.value)
        is_matmul = isinstance(getattr(node, "op", None), ast.MatMult)
        return {
            "node": numbered.number,
            "line": line,
            "span": self.function_span(node),
            "text": self.quote(node),
            "is_alone": self.is_unique_in_line(node),
            "variable": variable,
            "is_returned": isinstance(parent, ast.Return),
            "steps": sum(map(_is_computation, ast.walk(node))),
            "is_product": is_matmul or name_of(function) in ("dot", "inner", "einsum"),
            "parts": self.watched_parts(node)[1:],
            "operands": self._watched_among(operands)[:8],
        }

    def _watched_among(self, nodes: Iterable[ast.AST]) -> list[int]:
        return [number for number in map(number_of, nodes) if number in self.watched]


def _is_watchable(numbered: NumberedNode) -> bool:
    node = numbered.node
    is_constant = isinstance(node, ast.UnaryOp) and isinstance(node.operand, ast.Constant)
    return isinstance(node, _WATCHED_TYPES) and is_read(node) and not is_constant and numbered.field != "func"


def _is_computation(node: Any) -> bool:
    if isinstance(node, ast.Call):
        return name_of(node.func) not in _TRIVIAL_CALLS
    return isinstance(node, ast.BinOp | ast.Compare)
