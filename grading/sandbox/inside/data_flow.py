"""Work out from the syntax which variables a function's results come from, and which statements write each one."""

import ast
import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from grading.sandbox.inside.ast_helpers import assigned_names, name_of, positional_names
from grading.sandbox.inside.editing import NumberedNode, number_of

GLOBAL = -1
ATTRIBUTE = -2  # attributes, and a dict's text keys, are told apart by name alone
RETURNED = "return"  # no variable can have this name
# Functions and methods that change a value's type or shape, and not its numbers.
CONVERSIONS = {
    *("array", "asarray", "asmatrix", "mat", "matrix", "list", "tuple", "float", "float64", "copy", "deepcopy"),
    *("ravel", "flatten", "reshape", "squeeze", "transpose", "astype", "tolist", "item", "getA", "getA1"),
}

Part = tuple[int, str] | None  # of a tuple or a dict, by position and by name; None is the whole value


class Slot(NamedTuple):
    """A variable: a name, and the number of the function that owns it."""

    scope: int
    name: str


class Write(NamedTuple):
    """A statement's putting of a value, or of a part of it, in a variable."""

    statement: NumberedNode
    value: ast.expr
    part: Part = None
    is_computed: bool = False  # the variable does not simply become the value
    is_in_place: bool = False

    @property
    def chosen(self) -> ast.expr:
        """The value or, where that is a tuple written out, the part of it that is written."""
        items = getattr(self.value, "elts", [])
        return items[self.part[0]] if self.part and self.part[0] < len(items) else self.value

    @property
    def is_argument(self) -> bool:
        return isinstance(self.statement.node, ast.Call | ast.FunctionDef)


def holder_of(target: ast.expr) -> ast.expr | None:
    """Return the variable that a target such as `self.alpha[i]` changes, if reading it again has no effect."""
    while isinstance(target, ast.Subscript) and not _text_key(target):
        target = target.value
    if isinstance(target, ast.Attribute) and target.attr in ("flat", "T", "A"):
        return holder_of(target.value)
    has_call = any(isinstance(node, ast.Call) for node in ast.walk(target))
    return target if isinstance(target, ast.Name | ast.Attribute | ast.Subscript) and not has_call else None


def members_of(assignment: ast.Assign) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Yield the targets, such as `state["alpha"]`, that a dict or a namespace made here fills, with their values."""
    match assignment:
        case ast.Assign([ast.Name() as owner], ast.Dict(keys, values)):
            targets = [ast.Subscript(owner, key or ast.Constant(None)) for key in keys]
            yield from ((target, value) for target, value in zip(targets, values, strict=True) if _text_key(target))
        case ast.Assign([ast.Name() as owner], ast.Call(called, [], keywords)):
            for word in keywords:
                if word.arg and name_of(called) == "dict":
                    yield ast.Subscript(owner, ast.Constant(word.arg)), word.value
                elif word.arg and name_of(called) == "SimpleNamespace":
                    yield ast.Attribute(owner, word.arg), word.value


class DataFlow:
    def __init__(self, nodes: list[NumberedNode]) -> None:
        self.nodes = nodes
        self.writes: dict[Slot, list[Write]] = defaultdict(list)
        self._functions: dict[str, list[ast.FunctionDef]] = defaultdict(list)  # a class's name gives its __init__
        self._locals: dict[int, set[str]] = defaultdict(set)
        for numbered in nodes:
            self._declare(numbered)
        for numbered in nodes:
            if isinstance(numbered.node, ast.Global | ast.Nonlocal):
                self._locals[number_of(numbered.function)] -= set(numbered.node.names)
        for numbered in nodes:
            for slot, write in self._writes_by(numbered):
                self.writes[slot].append(write)
        for numbered in nodes:
            if isinstance(numbered.node, ast.FunctionDef):
                self._add_defaults(numbered)
        self._share_writes_in_place()

    def slot_of(self, node: Any, function: Any) -> Slot | None:
        """Return the variable that an expression inside `function` names, if it names one."""
        if isinstance(node, ast.Name):
            while function and node.id not in self._locals[function.number]:
                function = self.nodes[function.number].function
            return Slot(function.number if function else GLOBAL, node.id)
        name = node.attr if isinstance(node, ast.Attribute) else _text_key(node)
        return Slot(ATTRIBUTE, name) if name else None

    def sources(self, function: str, part: Part) -> dict[Slot, tuple[int, set[int]]]:
        """Return the variables that a part of a function's result comes from, nearest first.

        Each has its distance, which counts computations and not copies, and the lines that compute it.
        """
        returned = [Slot(number_of(found), RETURNED) for found in self._functions[function][-1:]]
        return self._follow(returned, part)

    def constant_lines(self, slot: Slot) -> list[int]:
        """Return the lines of the constants of which a variable is a copy, as a limit is of a default argument."""
        copied = [source for source, (distance, _) in self._follow([slot], None).items() if distance == 0]
        values = [write.value for source in copied for write in self.writes.get(source, ())]
        return [value.lineno for value in values if isinstance(value, ast.Constant)]

    def computing_lines(self, slot: Slot) -> list[int]:
        """Return the lines that write a variable, then those that compute it in the functions that they call."""
        slots = [slot]
        lines = []
        for current in slots:  # which grows
            for write in self.writes.get(current, ()):
                function = write.statement.function
                if write.is_argument and current.scope != slot.scope and not name_of(self.writes[slot][0].chosen):
                    continue
                copied = None if write.is_computed else self.slot_of(write.chosen, function)
                if not (write.is_argument and copied):
                    lines.append(write.chosen.lineno if write.is_argument else write.statement.line)
                for read in sorted(self.reads(write.chosen, function) - set(slots)):
                    is_in_callee = read.name == RETURNED or (current is not slot and read.scope == current.scope)
                    if is_in_callee or (read == copied and self.writes[read][0].is_argument):
                        slots.append(read)
        return list(dict.fromkeys(lines))

    def inputs(self, slot: Slot) -> set[Slot]:
        """Return the other variables that a variable's statements read."""
        writes = self.writes.get(slot, ())
        return {read for write in writes for read in self.reads(write.chosen, write.statement.function)} - {slot}

    def _follow(self, slots: list[Slot], part: Part) -> dict[Slot, tuple[int, set[int]]]:
        order = itertools.count()
        queue = [(0, next(order), slot, part) for slot in slots]
        seen = set()
        found: dict[Slot, tuple[int, set[int]]] = {}
        while queue:
            distance, _, slot, part = heapq.heappop(queue)
            if (slot, part) in seen:
                continue
            seen.add((slot, part))
            lines = found.setdefault(slot, (distance, set()))[1]
            for write in self.writes.get(slot, ()):
                origins = list(self._origins(write.value, write.part or part, write.statement.function))
                is_copy = origins and not write.is_computed and not any(computed for _, _, computed in origins)
                if not is_copy and not write.is_argument and name_of(write.value) != "self":
                    lines.add(write.statement.line)
                for origin, origin_part, computed in origins:
                    heapq.heappush(
                        queue, (distance + (computed or write.is_computed), next(order), origin, origin_part)
                    )
        return found

    def reads(self, expression: ast.AST, function: Any) -> set[Slot]:
        """Return the variables that an expression reads, and the results of the student's functions that it calls."""
        own_names = assigned_names(expression)  # of its comprehensions
        slots = set()
        for node in ast.walk(expression):
            slots |= {Slot(number_of(called), RETURNED) for called in self._callees(node)}
            if getattr(node, "id", None) not in own_names and (slot := self.slot_of(node, function)):
                slots.add(slot)
        return slots & self.writes.keys()

    def _origins(self, node: ast.expr, part: Part, function: Any) -> Iterator[tuple[Slot, Part, bool]]:
        """Yield the variables that a part of a value comes from, each with whether it is computed or only copied."""
        slot = self.slot_of(node, function)
        match node:
            case _ if slot in self.writes:
                yield slot, part, False
            case ast.Tuple(items) | ast.List(items) if part and part[0] < len(items):
                yield from self._origins(items[part[0]], None, function)
            case ast.Dict(keys, values) if part:
                for key, value in zip(keys, values, strict=True):
                    if str(getattr(key, "value", "")).lower() == part[1].lower():
                        yield from self._origins(value, None, function)
            case ast.Call() if callees := self._callees(node):
                yield from ((Slot(number_of(called), RETURNED), part, False) for called in callees)
            case ast.Call(called, arguments) if name_of(called) in CONVERSIONS:
                receiver = getattr(called, "value", None)
                is_method = receiver and self.reads(receiver, function)
                for value in [receiver] if receiver and is_method else arguments[:1]:
                    yield from self._origins(value, part, function)
            case ast.Subscript(value, ast.Constant(int(position))):
                yield from self._origins(value, (position, ""), function)
            case ast.Subscript(value, index) if _is_fixed(index):
                yield from self._origins(value, (0, slot.name) if slot else None, function)
            case ast.Attribute(value):
                yield from self._origins(value, part, function)
            case _:
                yield from ((read, None, True) for read in sorted(self.reads(node, function)))

    def _callees(self, node: ast.AST) -> list[ast.FunctionDef]:
        return self._functions.get(name_of(node.func), []) if isinstance(node, ast.Call) else []

    def _declare(self, numbered: NumberedNode) -> None:
        node = numbered.node
        if isinstance(node, ast.FunctionDef):
            is_constructor = node.name == "__init__" and isinstance(numbered.parent, ast.ClassDef)
            self._functions[numbered.parent.name if is_constructor else node.name].append(node)
            self._locals[numbered.number] |= {arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg)}
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            self._locals[number_of(numbered.function)].add(node.id)

    def _add_defaults(self, function: NumberedNode) -> None:
        """Count a default as written to its parameter, unless a call gives that a value."""
        parameters = function.node.args
        pairs = [*zip(positional_names(parameters)[::-1], parameters.defaults[::-1], strict=False)]
        pairs += zip([parameter.arg for parameter in parameters.kwonlyargs], parameters.kw_defaults, strict=True)
        for name, default in pairs:
            slot = Slot(function.number, name)
            if default and not any(isinstance(write.statement.node, ast.Call) for write in self.writes.get(slot, ())):
                self.writes[slot].append(Write(function, default))

    def _share_writes_in_place(self) -> None:
        """Count a change in place as a write to each variable that was assigned or passed to the changed one."""
        pending = [(slot, write) for slot, writes in self.writes.items() for write in writes if write.is_in_place]
        for slot, change in pending:  # which grows
            for write in [write for write in self.writes[slot] if not write.is_computed]:
                owner = self.slot_of(write.chosen, write.statement.function)
                if owner in self.writes and change not in self.writes[owner]:
                    self.writes[owner].append(change)
                    pending.append((owner, change))

    def _writes_by(self, numbered: NumberedNode) -> Iterator[tuple[Slot, Write]]:
        match numbered.node:
            case ast.Assign(targets, value):
                for target in targets:
                    yield from self._writes_to(target, Write(numbered, value))
                for target, member in members_of(numbered.node):
                    yield from self._writes_to(target, Write(numbered, member))
            case ast.AnnAssign(target, _, ast.expr() as value):
                yield from self._writes_to(target, Write(numbered, value))
            case ast.AugAssign(target, _, value) | ast.For(target, value):
                yield from self._writes_to(target, Write(numbered, value, is_computed=True))
            case ast.Expr(ast.Call(ast.Attribute(target, "append" | "extend"), [value])):
                yield from self._writes_to(target, Write(numbered, value, is_computed=True))
            case ast.Return(ast.expr() as value):
                yield Slot(number_of(numbered.function), RETURNED), Write(numbered, value)
            case ast.Call(_, arguments, keywords) as call:
                for called in self._callees(call):
                    names = [name for name in positional_names(called.args) if name not in ("self", "cls")]
                    given = dict(zip(names, arguments, strict=False)) | {word.arg: word.value for word in keywords}
                    yield from ((Slot(number_of(called), str(name)), Write(numbered, given[name])) for name in given)

    def _writes_to(self, target: ast.expr, write: Write) -> Iterator[tuple[Slot, Write]]:
        if isinstance(target, ast.Tuple | ast.List):
            for position, item in enumerate(target.elts):
                yield from self._writes_to(item, write._replace(part=write.part or (position, "")))
        elif (holder := holder_of(target)) and (slot := self.slot_of(holder, write.statement.function)):
            yield slot, write if holder is target else write._replace(is_computed=True, is_in_place=True)


def _text_key(node: Any) -> str:
    match node:
        case ast.Subscript(slice=ast.Constant(str(key))):
            return key
    return ""


def _is_fixed(index: ast.expr) -> bool:
    """Whether an index is made of slices and constants, as in `z[:n]`, `theta[-1]` and `alphas[:, 0]`."""
    parts = index.elts if isinstance(index, ast.Tuple) else [index]
    return all(isinstance(getattr(part, "operand", part), ast.Slice | ast.Constant) for part in parts)
