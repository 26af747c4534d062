"""Record a call's loops: how many passes each made, where it ended, and whether its state repeats."""

import ast
import pickle
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any

from grading.sandbox.inside.ast_helpers import name_of
from grading.sandbox.inside.data_flow import DataFlow, Slot
from grading.sandbox.inside.editing import NumberedNode, number_of
from grading.sandbox.inside.faults import OutOfTime
from grading.sandbox.inside.randomness import random_state

FIRST_CHECKPOINT = 8  # a loop's state is kept at this pass and at each double of it, as in Brent's cycle detection
MAX_LINES = 8


@dataclass(slots=True)
class ActiveLoop:
    """One run of a loop statement."""

    number: int
    passes: int = 0
    pass_id: int = 0  # unique among the passes of all loops
    last_jump: int | None = None  # the break, continue or return of this pass, or the loop itself if it ran out
    checkpoint: tuple[int, list[Any], dict[str, Any]] | None = None  # its pass, summary and full state
    period: int = 0


class LoopRecorder:
    """`summarise(ignored)` returns the numbers that the variables hold, which is quicker than their full state."""

    def __init__(self, flow: DataFlow, summarise: Callable[[set[Slot]], list[Any]]) -> None:
        self._flow = flow
        self._summarise = summarise
        self._counters: dict[int, set[Slot]] = {}
        self.reset()

    def reset(self) -> None:
        self.active: list[ActiveLoop] = []
        self._latest: dict[int, ActiveLoop] = {}
        self._passes = 0

    def enter(self, number: int) -> None:
        self._latest[number] = ActiveLoop(number)
        self.active.append(self._latest[number])

    def leave(self) -> None:
        del self.active[-1:]

    def jump(self, number: int, loops: int) -> None:
        """Note the statement that is about to leave the innermost `loops` loops, or to go to the next pass."""
        for loop in self.active[-loops:]:
            loop.last_jump = number

    def start_pass(self) -> None:
        loop = self.active[-1]
        loop.passes += 1
        self._passes += 1
        loop.pass_id = self._passes
        if loop.passes >= FIRST_CHECKPOINT and not loop.period and self._may_repeat(loop):
            self._look_for_repeat(loop, sys._getframe(1))
        loop.last_jump = None

    def describe(self) -> list[dict[str, Any]]:
        """Describe the latest run of each loop."""
        return [self._describe(loop) for loop in self._latest.values()]

    def _may_repeat(self, loop: ActiveLoop) -> bool:
        return loop is self.active[0] or isinstance(self._flow.nodes[loop.number].node, ast.While)

    def _look_for_repeat(self, loop: ActiveLoop, frame: FrameType) -> None:
        """Set the loop's period if it is back at its checkpoint, and end the call if nothing can then end the loop."""
        numbered = self._flow.nodes[loop.number]
        if loop.number not in self._counters:
            self._counters[loop.number] = self._find_counters(numbered)
        counters = self._counters[loop.number]
        summary = self._summarise(counters)
        if loop.checkpoint and summary == loop.checkpoint[1]:
            passes, _, state = loop.checkpoint
            loop.checkpoint = None
            if state == _full_state(frame, counters):
                loop.period = loop.passes - passes
                if self._is_endless(loop):
                    raise OutOfTime
        elif loop.passes.bit_count() == 1:
            loop.checkpoint = (loop.passes, summary, _full_state(frame, counters))

    def _is_endless(self, loop: ActiveLoop) -> bool:
        numbered = self._flow.nodes[loop.number]
        if not loop.period or isinstance(numbered.node, ast.For):
            return False
        tests = [node.test for node in ast.walk(numbered.node) if isinstance(node, ast.If | ast.While | ast.Assert)]
        tested = {slot for test in tests for slot in self._flow.reads(test, numbered.function)}
        has_clock = any(name_of(node) in ("time", "perf_counter", "monotonic") for node in ast.walk(numbered.node))
        return not has_clock and not tested & self._counters[loop.number]

    def _find_counters(self, loop: NumberedNode) -> set[Slot]:
        """Return the variables that the loop only counts or appends to, and only prints or compares with a limit."""
        inside = set(ast.walk(loop.node))
        counters = set()
        for slot, writes in self._flow.writes.items():
            statements = [write.statement.node for write in writes if write.statement.node in inside]
            if statements and all(node is loop.node or _only_counts(node) for node in statements):
                counters.add(slot)
        for numbered in self._flow.nodes:
            is_read = isinstance(getattr(numbered.node, "ctx", None), ast.Load)
            if is_read and numbered.node in inside and not self._is_idle_read(numbered):
                counters.discard(self._flow.slot_of(numbered.node, numbered.function))  # type: ignore[arg-type]
        return counters

    def _is_idle_read(self, read: NumberedNode) -> bool:
        for outer in (read, *self._ancestors(read)):
            if isinstance(outer.node, ast.stmt):
                is_print = name_of(getattr(getattr(outer.node, "value", None), "func", None)) == "print"
                return is_print or _only_counts(outer.node) or isinstance(read.parent, ast.Compare)
        return False

    def _describe(self, loop: ActiveLoop) -> dict[str, Any]:
        numbered = self._flow.nodes[loop.number]
        jump = None if loop.last_jump is None else self._flow.nodes[loop.last_jump]
        ended_by = {ast.For: "count", ast.While: "condition", ast.Break: "test", ast.Return: "test"}
        return {
            "line": numbered.line,
            "passes": loop.passes,
            "ended_by": ended_by.get(type(jump.node), "") if jump else "",
            "end_line": (jump or numbered).line,
            "rule": self._rule_lines(numbered, jump or numbered),
            "period": loop.period,
            "is_endless": self._is_endless(loop),
        }

    def _rule_lines(self, loop: NumberedNode, jump: NumberedNode) -> list[int]:
        """Return the lines of a jump and its tests, and those in the loop that set a flag or a count that they read."""
        inside = set(ast.walk(loop.node))
        deciding = [jump, *(outer for outer in self._ancestors(jump) if outer.node in inside and outer is not loop)]
        lines = set()
        for statement in deciding:
            lines.add(statement.line)
            test = getattr(statement.node, "test", None)
            for slot in self._flow.reads(test, statement.function) if test else ():
                writes = [write for write in self._flow.writes[slot] if write.statement.node in inside]
                if all(_is_flag_or_count(write.value, slot) for write in writes):
                    lines |= {write.statement.line for write in writes}
        return sorted(lines)[:MAX_LINES]

    def _ancestors(self, numbered: NumberedNode) -> Iterator[NumberedNode]:
        """Yield the expressions and statements around a node, innermost first, up to a keyword or a handler."""
        while number_of(numbered.parent) >= 0:
            numbered = self._flow.nodes[numbered.parent.number]
            yield numbered


def _only_counts(statement: ast.AST) -> bool:
    match statement:
        case ast.AugAssign(_, ast.Add(), ast.Constant()) | ast.Expr(ast.Call(ast.Attribute(attr="append"))):
            return True
        case ast.Assign([target], ast.BinOp(left, ast.Add(), ast.Constant())):
            return name_of(target) == name_of(left) != ""
    return False


def _is_flag_or_count(value: ast.expr, slot: Slot) -> bool:
    if isinstance(value, ast.IfExp):
        return _is_flag_or_count(value.body, slot) and _is_flag_or_count(value.orelse, slot)
    return isinstance(value, ast.Constant) or name_of(getattr(value, "left", None)) == slot.name


def _full_state(frame: FrameType, counters: set[Slot]) -> dict[str, Any]:
    """Return all that decides what a frame does next: its variables, the module's, and the random generators."""
    module = frame.f_globals["__name__"]
    values = {name: value for name, value in frame.f_globals.items() if not name.startswith("__")} | dict(
        frame.f_locals
    )
    for name, owner in list(values.items()):
        if type(owner).__module__ == module and hasattr(owner, "__dict__"):
            values |= {f"{name}.{member}": value for member, value in vars(values.pop(name)).items()}
    ignored = {slot.name for slot in counters}
    state = {name: _frozen(value) for name, value in values.items() if name.rpartition(".")[2] not in ignored}
    return state | {"": _frozen(random_state())}


def _frozen(value: Any) -> Any:
    if callable(value) or isinstance(value, type(sys)):
        return id(value)
    try:
        return pickle.dumps(value)  # only ever compared
    except Exception:
        return object()  # such as a generator, whose state is unknown and so never the same
