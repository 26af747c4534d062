"""Instrument a submission's functions, to record each state of their numeric variables during a call."""

import ast
import builtins
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from grading.sandbox.inside import FILENAME
from grading.sandbox.inside.ast_helpers import name_of, positional_names
from grading.sandbox.inside.data_flow import ATTRIBUTE, DataFlow, Slot, holder_of, members_of
from grading.sandbox.inside.editing import NumberedNode, number_of
from grading.sandbox.inside.faults import OutOfTime
from grading.sandbox.inside.loop_recorder import LoopRecorder
from grading.sandbox.inside.optimiser_recorder import OptimiserRecorder

MAX_SIZE = 256  # of a recorded array
MAX_STATES = 500  # kept for a variable, besides its last
MAX_RESULT_STATES = 4000  # for one that is returned, or is one computation away from that
MAX_NUMBERS = 1_000_000  # in all the states
MAX_VARIABLES = 200
MAX_LINES = 20


@dataclass(slots=True)
class _Variable:
    max_states: int
    held: Any = None  # the object
    memory: Any = None  # the array or list that owns its numbers, which views share
    numbers: bytes | float | None = None
    changes: int = 0
    is_index: bool = True
    states: list[tuple[Any, ...]] = field(default_factory=list)


class RunRecorder(ast.NodeTransformer):
    """Adds a call of `wrote` after each statement that may change a variable, and calls that follow each loop."""

    def __init__(self, nodes: list[NumberedNode]) -> None:
        self._flow = DataFlow(nodes)
        self._sources_of = cache(self._flow.sources)
        self._computing_lines = cache(self._flow.computing_lines)
        self._inputs = cache(self._flow.inputs)
        self._slots: dict[Slot, int] = {}
        self._loop_depth: int | None = None  # within the function being instrumented; None where loops are not followed
        self.loops = LoopRecorder(self._flow, self._summarise)
        self._optimisers = OptimiserRecorder()
        self.start("", [], 0)
        vars(builtins).update(__run__=self, __loops__=self.loops, __optimisers__=self._optimisers)

    def start(self, function: str, result_names: list[str], max_writes: int) -> None:
        """Forget the last call. The next is ended after `max_writes` statements that write a variable."""
        parts = enumerate(result_names)
        self._sources = [self._sources_of(function, part) for part in parts] or [self._sources_of(function, None)]
        near = {slot for sources in self._sources for slot, (distance, _) in sources.items() if distance <= 1}
        self._variables = [_Variable(MAX_RESULT_STATES if slot in near else MAX_STATES) for slot in self._slots]
        self._time = 0
        self._max_writes = max_writes
        self._room = MAX_NUMBERS
        self.loops.reset()
        self._optimisers.reset()

    def finish(self) -> dict[str, Any]:
        """Return the recording, as `grading.runner.diagnosis.runs` reads it."""
        self._max_writes = 0
        recorded = [(slot, found) for slot, found in zip(self._slots, self._variables, strict=False) if found.states]
        recorded = recorded[:MAX_VARIABLES]
        variables = [
            {
                "name": f".{slot.name}" if slot.scope == ATTRIBUTE else slot.name,
                "lines": self._computing_lines(slot)[:MAX_LINES],
                "is_integer": isinstance(variable.held, np.ndarray) and variable.held.dtype.kind == "i",
                "is_index": variable.is_index,
                "inputs": [index for index, (other, _) in enumerate(recorded) if other in self._inputs(slot)],
                "changes": variable.changes,
                "distances": [sources[slot][0] if slot in sources else None for sources in self._sources],
                "places": np.array([state[1:] for state in variable.states]),
                "numbers": _joined([state[0] for state in variable.states]),
            }
            for slot, variable in recorded
        ]
        return {
            "variables": variables,
            "loops": self.loops.describe()[:MAX_VARIABLES],
            "blocking_tests": self.loops.blocking_tests()[:MAX_VARIABLES],
            "evaluations": self._optimisers.describe(),
            "result_lines": [self._own_lines(sources) for sources in self._sources],
        }

    def _own_lines(self, sources: dict[Slot, tuple[int, set[int]]]) -> list[int]:
        """Return the lines that compute a result, or something that only this result needs, nearest first."""
        shared = {slot for others in self._sources if others is not sources for slot in others}
        own = [lines for slot, (distance, lines) in sources.items() if distance == 0 or slot not in shared]
        return list(dict.fromkeys(line for lines in own for line in sorted(lines)))[:MAX_LINES]

    def wrote(self, index: int, line: int, held: Any, in_place: bool, in_own_loop: bool) -> None:
        """Record a variable, and after a change in place every other that shares its memory."""
        if not self._max_writes:  # the module is being loaded
            return
        self._time += 1
        if self._time > self._max_writes:
            raise OutOfTime
        written = self._variables[index]
        if written.held is not held:
            written.held = held
            written.memory = _memory_of(held)
            written.is_index &= isinstance(held, (int, np.integer))
        is_shared = in_place and written.memory is not None
        changed = [other for other in self._variables if other.memory is written.memory] if is_shared else [written]
        numbers = _numbers_of(held)
        for variable in changed:
            own = numbers if variable.held is held else _numbers_of(variable.held)
            if own is not None and own != variable.numbers:
                self._add_state(variable, own, line, 0 if in_own_loop else _calling_line())

    def _add_state(self, variable: _Variable, numbers: bytes | float, line: int, caller: int) -> None:
        size = len(numbers) // 8 if isinstance(numbers, bytes) else 1
        variable.numbers = numbers
        variable.changes += 1
        if len(variable.states) > variable.max_states or (self._room < 0 and len(variable.states) > 1):
            variable.states.pop()
        else:
            self._room -= size
        place = (0, 0, 0, 0)
        if loops := self.loops.active:
            place = (caller, self._flow.nodes[loops[0].number].line, loops[0].passes, loops[-1].pass_id)
        variable.states.append((numbers, size, self._time, line, *place))

    def _summarise(self, ignored: set[Slot]) -> list[Any]:
        return [found.numbers for slot, found in zip(self._slots, self._variables, strict=True) if slot not in ignored]

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        self._optimisers.instrument(node)
        outer_depth = self._loop_depth
        # A generator's loops do not nest with those of its caller.
        self._loop_depth = None if any(isinstance(inner, ast.Yield) for inner in ast.walk(node)) else 0
        self.generic_visit(node)
        self._loop_depth = outer_depth
        for name in positional_names(node.args):
            writes = self._flow.writes.get(Slot(number_of(node), name), ())
            if any(write.statement.function and write.statement.function.number == number_of(node) for write in writes):
                node.body[:0] = self._record(ast.Name(name), node, node, in_place=False)
        return node

    def visit_For(self, node: ast.For | ast.While) -> Any:
        if self._loop_depth is None or number_of(node) < 0:
            return self.generic_visit(node)
        self._loop_depth += 1
        node.body = self._visit_block(node.body)
        targets = self._record_targets([node.target], node) if isinstance(node, ast.For) else []
        self._loop_depth -= 1
        node.body[:0] = [_statement("__loops__.start_pass()", node), *targets]
        node.orelse = [_statement(f"__loops__.jump({number_of(node)}, 1)", node), *self._visit_block(node.orelse)]
        guarded = ast.copy_location(ast.Try([node], [], [], [_statement("__loops__.leave()", node)]), node)
        return [_statement(f"__loops__.enter({number_of(node)})", node), guarded]

    visit_While = visit_For

    def visit_If(self, node: ast.If) -> Any:
        self.generic_visit(node)
        if number_of(node) >= 0:
            call: Any = _statement(f"__loops__.test({number_of(node)})", node)
            call.value.args.append(node.test)
            node.test = call.value
        return node

    def visit_Return(self, node: ast.Return | ast.Break | ast.Continue) -> Any:
        if not self._loop_depth or number_of(node) < 0:
            return node
        loops = self._loop_depth if isinstance(node, ast.Return) else 1
        return [_statement(f"__loops__.jump({number_of(node)}, {loops})", node), node]

    visit_Break = visit_Continue = visit_Return

    def visit_Assign(self, node: ast.Assign) -> Any:
        return self._followed_by_records(node, [*node.targets, *(target for target, _ in members_of(node))])

    def visit_AugAssign(self, node: ast.AugAssign | ast.AnnAssign) -> Any:
        return self._followed_by_records(node, [node.target] if node.value else [])

    visit_AnnAssign = visit_AugAssign

    def visit_Expr(self, node: ast.Expr) -> Any:
        """Record what a call such as `np.clip(a, 0, C, out=a)` or `a.fill(0)` changes."""
        match node.value:
            case ast.Call(called, arguments, keywords):
                targets = [keyword.value for keyword in keywords if keyword.arg == "out"]
                if name_of(called) in ("fill", "put", "itemset", "at", "copyto", "putmask"):
                    targets += [getattr(called, "value", called), *arguments[:1]]
                return self._followed_by_records(node, targets)
        return node

    def _followed_by_records(self, statement: ast.stmt, targets: list[ast.expr]) -> Any:
        records = list(self._record_targets(targets, statement))
        return [statement, *records] if records else statement  # one at the top level must stay a single node

    def _visit_block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        block = ast.Module(statements, [])
        self.generic_visit(block)
        return block.body

    def _record_targets(self, targets: list[ast.expr], statement: ast.stmt) -> Iterator[ast.stmt]:
        function = self._flow.nodes[number_of(statement)].function if number_of(statement) >= 0 else None
        for target in targets if function else ():
            if isinstance(target, ast.Tuple | ast.List):
                yield from self._record_targets(target.elts, statement)
            elif holder := holder_of(target):
                in_place = holder is not target or isinstance(statement, ast.AugAssign | ast.Expr)
                yield from self._record(holder, statement, function, in_place=in_place)

    def _record(self, holder: ast.expr, statement: ast.stmt, function: Any, *, in_place: bool) -> list[ast.stmt]:
        slot = self._flow.slot_of(holder, function)
        if slot is None:
            return []
        index = self._slots.setdefault(slot, len(self._slots))
        arguments = (index, statement.lineno, ast.unparse(holder), in_place, bool(self._loop_depth))
        return [_statement(f"__run__.wrote({', '.join(map(str, arguments))})", statement)]


def _statement(source: str, place: ast.stmt) -> ast.stmt:
    """Return the statement in `source`, on the first line of `place`."""
    statement = ast.parse(source).body[0]
    for node in ast.walk(statement):
        vars(node).update(lineno=place.lineno, end_lineno=place.lineno, col_offset=0, end_col_offset=0)
    return statement


def _calling_line() -> int:
    """Return the student's line that called the function in which `wrote` was called, or 0."""
    caller = sys._getframe(3)
    return caller.f_lineno if caller.f_code.co_filename == FILENAME else 0


def _memory_of(value: Any) -> Any:
    while isinstance(value, np.ndarray) and isinstance(value.base, np.ndarray):
        value = value.base
    return value if isinstance(value, np.ndarray | list) else None


def _numbers_of(value: Any) -> bytes | float | None:
    """Return a number as a float, a small array or list of numbers as the bytes of its floats, and else None."""
    try:
        if isinstance(value, (float, int, np.integer, np.floating, np.bool_)):
            return float(value)
        if isinstance(value, list) and len(value) <= MAX_SIZE and not (value and isinstance(value[0], str)):
            value = np.array(value)
        if isinstance(value, np.ndarray) and 0 < value.size <= MAX_SIZE and value.dtype.kind in "biuf":
            return value.astype(float, copy=False).tobytes()
    except (ValueError, TypeError, OverflowError):
        pass
    return None


def _joined(states: list[bytes | float]) -> Any:
    if not any(isinstance(state, bytes) for state in states):
        return np.array(states)
    return np.frombuffer(b"".join(np.float64(state).tobytes() if type(state) is float else state for state in states))  # type: ignore[misc]
