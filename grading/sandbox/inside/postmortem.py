"""Describe what set up an exception, a NaN or an unusable result, from the values that an `OriginRecorder` kept.

A clue says that an operand has a trait, such as being None or empty, and which line brought that about.
"""

import ast
import builtins
import itertools
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import FrameType
from typing import Any

import numpy as np

from grading.sandbox.inside import FILENAME
from grading.sandbox.inside.ast_helpers import name_of
from grading.sandbox.inside.editing import number_of
from grading.sandbox.inside.origins import OriginRecorder
from grading.sandbox.inside.traits import MAX_TEXT, describe, is_empty, is_finite, selects_nothing

MAX_OPERANDS = 4
MAX_DEPTH = 3  # of clues that explain one another
MAX_IDLE_LINES = 4

Clue = dict[str, Any]
Site = dict[str, Any]  # a line, the operands of the operation there, and the clues about them


class Postmortem:
    def __init__(self, recorder: OriginRecorder, function: str, statements: list[ast.stmt]) -> None:
        """`function` is the one that is called, and `statements` are the top-level ones that ran."""
        self._function = function
        self._imports = [statement for statement in statements if isinstance(statement, ast.ImportFrom)]
        self._run = recorder
        self._by_position = {_position(numbered.node): numbered.node for numbered in recorder.nodes}
        self._float_errors: dict[int, Site | None] = {}  # by line, where finite operands gave a result that is not

    def note_float_error(self, kind: str, frame: FrameType) -> None:
        """Describe the operation that is running under the student's code, before its operands change."""
        own = (outer for outer, _line in traceback.walk_stack(frame) if outer.f_code.co_filename == FILENAME)
        node = next((self._node_at(outer, outer.f_lasti) for outer in own), None)
        if node is None or node.lineno in self._float_errors:
            return
        if all(is_finite(self._run.value(operand)) for operand in self._run.operands(node)):
            # An overflow ends a long divergence, which the line that overflows need not have caused.
            self._float_errors[node.lineno] = None if kind == "overflow" else self._site(node, self._clues(node))

    def sites(self, ending: Any) -> list[Site]:
        """Return the sites of the exception or the result with which the call ended."""
        with suppress(Exception):  # the student's own objects may raise when they are looked at
            return self._of_error(ending) if isinstance(ending, BaseException) else self._of_result(ending)
        return []

    def _of_error(self, error: BaseException) -> list[Site]:
        """Return the site of an exception in the student's code, or of a NaN that had spoiled a result before it."""
        if (spoiled := self._spoiled_result()) and (site := self._source_of_nan()):
            return [site | {"spoiled": spoiled}]
        node = None
        entry = error.__traceback__
        while entry:
            if entry.tb_frame.f_code.co_filename == FILENAME:
                node = self._node_at(entry.tb_frame, entry.tb_lasti)
            entry = entry.tb_next
        if node is None:
            return []
        clues = list(self._shadowed(node)) or list(self._unset(node, error)) or self._clues(node, error)
        return [self._site(node, clues)]

    def _of_result(self, result: Any) -> list[Site]:
        """Return a site for each part of a returned tuple, or one for any other result."""
        returned = self._run.last_evaluated()
        if (
            returned is None
            or not isinstance(returned.parent, ast.Return)
            or self._run.value(returned.node) is not result
        ):
            return []
        made = (self._run.origin(returned.node, lambda _value: False) or [returned.node])[-1]
        return [self._result_site(part) for part in (made.elts if isinstance(made, ast.Tuple) else [returned.node])]

    def _result_site(self, part: Any) -> Site:
        value = self._run.value(part)
        if is_finite(value):
            clues = self._clue(part, "none", lambda held: held is None) or self._shape_clue(part, MAX_DEPTH)
            return self._site(part, clues) | {"operands": []}
        path = self._run.origin(part, lambda held: not is_finite(held))
        # An array may have got its NaN in place, long after the expression that made it.
        if path and not isinstance(self._run.value(path[-1]), np.ndarray):
            overflowed = self._float_errors.get(path[-1].lineno, {}) is None
            return {} if overflowed else self._site(path[-1], self._clues(path[-1]))
        return self._source_of_nan()

    def _source_of_nan(self) -> Site:
        """Return the first site that made a NaN. Right code discards some, so all must have been set up alike."""
        sites = list(self._float_errors.values())
        setups = {str([clue["lines"] for clue in site["clues"]] or site["line"]) if site else None for site in sites}
        return (sites[0] if len(setups) == 1 else None) or {}

    def _spoiled_result(self) -> str:
        """Return the name of an array that the function is to return, and in which there is a NaN already."""
        run = self._run
        own = (numbered.node for numbered in run.nodes if getattr(numbered.function, "name", "") == self._function)
        returns = [node for node in own if isinstance(node, ast.Return)]
        names = {name_of(part) for statement in returns for part in ast.walk(statement)} - {""}
        for node in (numbered.node for numbered in run.nodes if name_of(numbered.node) in names):
            value = run.value(node) if run.has_run(node) else None
            if isinstance(value, np.ndarray) and value.dtype.kind == "f" and np.isnan(value).any():
                return _text(node)
        return ""

    def _site(self, node: Any, clues: list[Clue]) -> Site:
        operands = [part for part in self._run.operands(node) if not isinstance(part, ast.Constant)]
        described = [[_text(part), *describe(self._run.value(part))] for part in operands[:MAX_OPERANDS]]
        return {"line": node.lineno, "operands": [] if isinstance(node, ast.Raise) else described, "clues": clues}

    def _clues(self, node: Any, error: BaseException | None = None, depth: int = MAX_DEPTH) -> list[Clue]:
        """Return the clues on the operand that kept an operation from giving a number, or on shapes that clash."""
        run = self._run
        operands = [part for part in run.operands(node) if not isinstance(part, ast.Constant)] if depth else []
        is_division = isinstance(getattr(node, "op", None), ast.Div | ast.FloorDiv | ast.Mod)
        divisor = getattr(node, "right", getattr(node, "value", None)) if is_division else None
        for part in operands:
            value = run.value(part)
            if value is None and "None" in str(error):
                return self._clue(part, "none", lambda held: held is None)
            if is_empty(value) and isinstance(error, ValueError | LookupError | None):
                return self._clue(part, "empty", selects_nothing)
            if part is divisor and np.any(np.equal(value, 0)) and isinstance(error, ArithmeticError | None):
                return self._zero_clue(part, depth)
        arrays = [part for part in operands if isinstance(run.value(part), np.ndarray)]
        is_about_shapes = any(
            word in str(error) for word in ("shape", "dimension", "ambiguous", "sequence", "length-1")
        )
        return [clue for part in arrays[:2] for clue in self._shape_clue(part, depth)] if is_about_shapes else []

    def _clue(self, part: Any, trait: str, has_trait: Callable[[Any], bool]) -> list[Clue]:
        """Return the clue on where the part got a trait, and one on the lines that would have changed it."""
        path = self._run.origin(part, has_trait) if has_trait(self._run.value(part)) else []
        if not path:
            return []
        made = self._run.value(path[-1])
        is_mask = trait == "empty" and isinstance(made, np.ndarray) and made.size > 0
        shape = str(getattr(made, "shape", ""))
        clues = [
            {
                "trait": "unmatched" if is_mask else trait,
                "name": _text(part),
                "lines": [path[-1].lineno],
                "shape": shape,
            }
        ]
        variables = [node for node in path if isinstance(node, ast.Name | ast.Attribute)]
        if variables and trait != "shape":
            idle = [writer.line for writer in self._run.writers(variables[-1]) if not self._run.has_written(writer)]
            clues += [{"trait": "idle", "name": _text(variables[-1]), "lines": idle[:MAX_IDLE_LINES]}] if idle else []
        return clues

    def _zero_clue(self, divisor: Any, depth: int) -> list[Clue]:
        zero = self._run.value(divisor)  # or an array with one
        path = self._run.origin(divisor, lambda held: held is zero)
        return self._clue(divisor, "zero", lambda held: held is zero) + (
            self._clues(path[-1], None, depth - 1) if path else []
        )

    def _shape_clue(self, part: Any, depth: int) -> list[Clue]:
        """Return where an array got its shape. If broadcasting made it larger than both operands, add theirs."""
        run = self._run
        array = run.value(part)
        if not isinstance(array, np.ndarray) or not depth:
            return []

        def has_shape(value: Any) -> bool:
            return isinstance(value, np.ndarray) and value.shape == array.shape

        clues = self._clue(part, "shape", has_shape)
        made = run.origin(part, has_shape)[-1] if clues else None
        if isinstance(made, ast.BinOp) and not isinstance(made.op, ast.MatMult):
            clues += [clue for operand in run.operands(made) for clue in self._shape_clue(operand, depth - 1)]
        return clues

    def _unset(self, node: Any, error: BaseException) -> Iterator[Clue]:
        """Yield a clue if a variable is read before any of the lines that set it has run."""
        is_variable = isinstance(node, ast.Name) and isinstance(error, NameError)
        is_attribute = isinstance(node, ast.Attribute) and isinstance(error, AttributeError)
        if is_variable or (is_attribute and self._run.value(node.value) is not None):
            writers = [writer for writer in self._run.writers(node) if isinstance(writer.node.ctx, ast.Store)]
            lines = sorted({writer.line for writer in writers} - {node.lineno})
            if lines and (is_variable or not any(map(self._run.has_written, writers))):
                yield {"trait": "unset", "name": _text(node), "lines": lines[:MAX_IDLE_LINES]}

    def _shadowed(self, node: Any) -> Iterator[Clue]:
        """Yield a clue if the call is to a name that hides a built-in, with which the same call succeeds."""
        run = self._run
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and run.has_run(node.func)):
            return
        name = node.func.id
        called = run.value(node.func)
        if getattr(builtins, name, called) is called:
            return
        try:
            getattr(builtins, name)(
                *map(run.value, node.args), **{str(key.arg): run.value(key.value) for key in node.keywords}
            )
        except Exception:
            return
        function = run.nodes[number_of(node)].function
        for scope in (function, None):
            for bound in reversed([other for other in run.nodes if other.function is scope]):
                if _binds(bound.node, name) and (scope is None or run.has_written(bound)):
                    yield {"trait": "rebound", "name": name, "lines": [bound.line]}
                    return
        for statement in reversed(self._imports):
            if getattr(sys.modules.get(statement.module or ""), name, None) is called:
                yield {"trait": "imported", "name": name, "lines": [statement.lineno]}
                return

    def _node_at(self, frame: FrameType, offset: int) -> Any:
        """Return the node that a frame's instruction belongs to. For the target of an assignment, the statement."""
        position = next(itertools.islice(frame.f_code.co_positions(), offset // 2, None))
        node = self._by_position.get(position)
        if isinstance(node, ast.Tuple) and isinstance(node.ctx, ast.Store):
            return self._run.statement(self._run.nodes[number_of(node)]).node
        return node


def _binds(node: Any, name: str) -> bool:
    if isinstance(node, ast.Name):
        return node.id == name and isinstance(node.ctx, ast.Store)
    return isinstance(node, ast.FunctionDef) and node.name == name


def _position(node: Any) -> tuple[int | None, ...]:
    return node.lineno, node.end_lineno, node.col_offset, node.end_col_offset


def _text(node: Any) -> str:
    text = ast.unparse(node)
    return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 1] + "…"
