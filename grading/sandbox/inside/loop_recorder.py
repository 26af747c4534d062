"""Record a call's loops: how many passes each made, where it ended, and whether its state repeats."""

import ast
import pickle
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType
from typing import Any

from grading.sandbox.inside.control_flow import (
    MAX_LINES,
    can_count_out,
    condition_lines,
    counters_of,
    exits_of,
    guards_of,
    has_limit,
    holds_back,
    rule_lines,
)
from grading.sandbox.inside.data_flow import DataFlow, Slot
from grading.sandbox.inside.editing import NumberedNode
from grading.sandbox.inside.faults import OutOfTime
from grading.sandbox.inside.randomness import random_state

FIRST_CHECKPOINT = 8  # a loop's state is kept at this pass and at each double of it, as in Brent's cycle detection
ENDINGS = {ast.For: "count", ast.While: "condition", ast.Break: "test", ast.Return: "test"}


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
        self._rules: dict[tuple[int, ...], list[int]] = {}
        self.reset()

    def reset(self) -> None:
        self.active: list[ActiveLoop] = []
        self._latest: dict[int, ActiveLoop] = {}
        self._passes = 0
        self._all_passes: Counter[int] = Counter()  # of each loop's earlier runs
        self._outcomes: set[tuple[int, bool]] = set()  # of each `if` that ran inside a loop

    def enter(self, number: int) -> None:
        if number in self._latest:
            self._all_passes[number] += self._latest[number].passes
        self._latest[number] = ActiveLoop(number)
        self.active.append(self._latest[number])

    def leave(self) -> None:
        del self.active[-1:]

    def jump(self, number: int, loops: int) -> None:
        """Note the statement that is about to leave the innermost `loops` loops, or to go to the next pass."""
        for loop in self.active[-loops:]:
            loop.last_jump = number

    def test(self, number: int, value: Any) -> bool:
        outcome = bool(value)
        if self.active:
            self._outcomes.add((number, outcome))
        return outcome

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

    def blocking_tests(self) -> list[list[int]]:
        """Return the lines of each `if` in a loop that always jumped, or never let its other statements run."""
        blocking = []
        for number, outcome in sorted(self._outcomes):
            test = self._flow.nodes[number]
            if holds_back(test.node, outcome) and (number, not outcome) not in self._outcomes:
                blocking.append(condition_lines(self._flow, test))
        return blocking

    def _may_repeat(self, loop: ActiveLoop) -> bool:
        return loop is self.active[0] or isinstance(self._flow.nodes[loop.number].node, ast.While)

    def _look_for_repeat(self, loop: ActiveLoop, frame: FrameType) -> None:
        """Set the loop's period if it is back at its checkpoint, and end the call if nothing can then end the loop."""
        numbered = self._flow.nodes[loop.number]
        if loop.number not in self._counters:
            self._counters[loop.number] = counters_of(self._flow, numbered)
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
        return bool(loop.period) and not can_count_out(self._flow, self._flow.nodes[loop.number])

    def _describe(self, loop: ActiveLoop) -> dict[str, Any]:
        numbered = self._flow.nodes[loop.number]
        jumps = [] if loop.last_jump is None else [self._flow.nodes[loop.last_jump]]
        ended_by = ENDINGS.get(type(jumps[0].node), "") if jumps else ""
        deciding = jumps if ended_by else jumps + exits_of(self._flow, numbered)
        key = tuple(statement.number for statement in (numbered, *deciding))
        if key not in self._rules:
            self._rules[key] = [jump.line for jump in jumps] + rule_lines(self._flow, numbered, deciding)
        return {
            "line": numbered.line,
            "passes": loop.passes,
            "ended_by": ended_by,
            "end_line": (jumps or [numbered])[0].line,
            "ending": self._ending(numbered, deciding),
            "rule": list(dict.fromkeys(self._rules[key])),
            "all_passes": self._all_passes[loop.number] + loop.passes,
            "has_limit": has_limit(self._flow, numbered),
            "period": loop.period,
            "is_endless": self._is_endless(loop),
        }

    def _ending(self, loop: NumberedNode, deciding: list[NumberedNode]) -> list[int]:
        """Return the lines of these jumps' own tests. A jump that is under no `if` stands for itself."""
        tests = [(guards_of(self._flow, jump, loop) or [jump])[0] for jump in deciding]
        return list(dict.fromkeys(test.line for test in tests))[:MAX_LINES]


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
