"""List what each write of a variable depends on, so that the grader can slice the program.

A variable is called "scope:name". The second argument of `f` is also "f#1", and the first part of its result "f()0".
"""

import ast
import re
from collections.abc import Iterator
from typing import Any

from grading.sandbox.inside.ast_helpers import name_of, positional_names
from grading.sandbox.inside.data_flow import CONVERSIONS, RETURNED, DataFlow, Slot
from grading.sandbox.inside.editing import NumberedNode, number_of

MAX_DEPENDENCES = 3000
_SIZES = ("len", "shape", "size", "ndim", "zeros_like", "ones_like")  # these read no value
_SOLVER = re.compile(r"qp|coneqp|minimize|fmin(_\w+)?|nnls|lsq_linear")
_CONDITIONS = (ast.If, ast.While)

Dependence = dict[str, Any]


class DependenceLister:
    def __init__(self, nodes: list[NumberedNode]) -> None:
        self._nodes = nodes
        self._flow = DataFlow(nodes)
        self._functions = {each.node.name for each in nodes if isinstance(each.node, ast.FunctionDef)}

    def list_all(self) -> list[Dependence]:
        return [*self._of_writes(), *self._of_headers()][:MAX_DEPENDENCES]

    def _of_writes(self) -> Iterator[Dependence]:
        for slot, writes in self._flow.writes.items():
            for write in writes:
                statement, value, part = write.statement, write.value, write.part
                names = [_name(slot)] if slot.name != RETURNED else [f"{statement.function.name}()"]
                if slot.name == RETURNED and isinstance(value, ast.Tuple):
                    for index, item in enumerate(value.elts):
                        yield self._dependence(statement, item, [*names, f"{names[0]}{index}"])
                    continue
                if isinstance(value, ast.Lambda):
                    names += [f"{slot.name}()", f"{slot.name}()*"]
                if slot.name == RETURNED:
                    names.append(f"{names[0]}*")  # any part
                found = self._dependence(statement, write.chosen, names)
                if part and (called := name_of(getattr(value, "func", None))) in self._functions:
                    found["reads"] = [f"{called}(){part[0]}", f"{called}()*"]
                if write.is_computed and not isinstance(statement.node, ast.For):
                    found.update(reads=found["reads"] + names, computes=True)
                yield found

    def _of_headers(self) -> Iterator[Dependence]:
        for header in self._nodes:
            node = header.node
            if isinstance(node, _CONDITIONS):
                found = self._dependence(header, node.test, [f"if {header.number}"])
                yield found | {"reads": [], "tests": found["reads"] + found["tests"]}
            elif isinstance(node, ast.FunctionDef):
                names = positional_names(node.args)
                defaults = dict(zip(names[::-1], node.args.defaults[::-1], strict=False))
                for index, name in enumerate(names):
                    written = [_name(Slot(header.number, name))]
                    default = defaults.get(name, ast.Name(""))
                    found = self._dependence(header, default, written)
                    yield found | {"reads": [*found["reads"], f"{node.name}#{index}"]}

    def _dependence(self, statement: NumberedNode, value: Any, writes: list[str]) -> Dependence:
        reads = set(self._reads(value, statement.function, is_tested=False))
        is_in_if = isinstance(statement.parent, ast.If)
        is_header = hasattr(statement.node, "body")
        return {
            "first": getattr(value, "lineno", statement.line) if is_header else statement.line,
            "last": getattr(value, "end_lineno", None) or statement.line,
            "writes": writes,
            "reads": [name for name, is_tested in reads if not is_tested],
            "tests": [name for name, is_tested in reads if is_tested]
            + [f"if {number_of(statement.parent)}"] * is_in_if,
            "solves": any(_SOLVER.fullmatch(name_of(getattr(node, "func", None))) for node in ast.walk(value)),
            "computes": not self._only_passes_on(value),
        }

    def _reads(self, node: Any, function: Any, *, is_tested: bool) -> Iterator[tuple[str, bool]]:
        """Yield the variables that an expression reads, each with whether it is only compared or an index."""
        called = getattr(node, "func", node)
        slot = self._flow.slot_of(node, function)
        if _is_size(node):
            return
        if name_of(called) in self._functions:  # its arguments are written to its parameters
            yield f"{name_of(called)}()", is_tested
        elif slot and (isinstance(node, ast.Name) or slot in self._flow.writes):
            yield _name(slot), is_tested
        else:
            for child in ast.iter_child_nodes(node):
                only_chooses = isinstance(node, ast.Compare) or child is getattr(node, "slice", None)
                yield from self._reads(child, function, is_tested=is_tested or only_chooses)

    def _only_passes_on(self, node: Any) -> bool:
        """Whether an expression is a variable, a size or a call of the student's, at most converted."""
        match node:
            case ast.Call(called, arguments) if name_of(called) in CONVERSIONS | self._functions:
                return all(map(self._only_passes_on, [called, *arguments]))
            case ast.Attribute(owner):
                return self._only_passes_on(owner)
        return isinstance(node, ast.Name) or _is_size(node)


def _is_size(node: Any) -> bool:
    if isinstance(node, ast.Subscript):
        return name_of(node.value) == "shape"
    return not isinstance(node, ast.Name) and name_of(getattr(node, "func", node)) in _SIZES


def _name(slot: Slot) -> str:
    return f"{slot.scope}:{slot.name}"
