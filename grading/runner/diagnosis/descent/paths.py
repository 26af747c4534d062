"""Read from a recorded run the steps that its parameters may have taken."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from grading.runner.diagnosis.descent.batches import recorded_batches
from grading.runner.diagnosis.descent.objectives import Array
from grading.runner.diagnosis.runs import Run, State, Variable
from grading.runner.diagnosis.slicing import Program, Statement

LAST_STEP = 450  # the recorder keeps a few more states of every variable
LARGEST = 1e12  # beyond it a run has diverged
MIN_WIDTH = 5
MAX_DISTANCE = 2  # from a parameter to a result that is its average
MAX_FEEDING = 4  # from one parameter to another, through the gradient
MAX_CANDIDATES = 3  # for each result

Sizes = Mapping[str, int]  # of the results, in order


@dataclass(frozen=True)
class Holder:
    """The variable that holds a result's parameters."""

    variable: Variable
    part: slice
    is_returned: bool  # as it is, and not averaged or negated

    def at(self, times: list[int]) -> Array:
        """Return its values at these times: the first before it has one, and NaN where they were not kept."""
        values = np.array([state.value[self.part] for state in self._states])
        if not self.variable.is_complete:
            values[-2:] = np.nan
        return np.asarray(values[self._indices(times)])

    def lines_at(self, times: list[int]) -> Array:
        """Return the lines that wrote those values."""
        return np.asarray(np.array([state.line for state in self._states])[self._indices(times)])

    @cached_property
    def _states(self) -> list[State]:
        return [state for state in self.variable.states if state.value.size == self.variable.last.size]

    def _indices(self, times: list[int]) -> NDArray[np.intp]:
        return np.asarray(np.searchsorted([state.time for state in self._states[1:]], times, side="right"))

    @property
    def last_in_loop(self) -> Array:
        states = self.variable.states
        return next((state for state in reversed(states) if state.loop), states[0]).value[self.part]

    def updates(self, program: Program) -> list[Statement]:
        return program.on_lines({state.line for state in self.variable.states[1:] if state.loop}, self.variable.name)


@dataclass(frozen=True)
class Steps:
    """Steps from the points `before`. Each array has an entry for each step."""

    blocks: dict[str, slice]  # each result's place in a point
    before: Array
    after: Array
    moves: Array
    previous: Array  # the move of the step before
    numbers: Array  # from 1
    times: Array  # in the recording
    batches: Array  # see `recorded_batches`
    lines: Array | None = None  # that wrote each result
    holders: dict[str, Holder] = field(default_factory=dict)
    order: tuple[str, ...] = ()  # in which a step writes the results
    is_gradient: bool = False  # the moves are not the real ones, but the opposite of a gradient that the code computed

    @classmethod
    def of(cls, sizes: Sizes, before: Array, moves: Array) -> Self:
        previous = np.vstack([0 * moves[:1], moves[:-1]])
        numbers = np.arange(1.0, len(moves) + 1)
        batches = np.empty((len(moves), 0, 0))
        return cls(places(sizes), before, before + moves, moves, previous, numbers, numbers, batches)

    @property
    def widest(self) -> str:
        return max(self.blocks, key=lambda name: self.blocks[name].stop - self.blocks[name].start)

    @property
    def is_wide(self) -> bool:
        """Whether one step has enough entries to settle its rate, the penalty's weight and the momentum."""
        return bool(self.moves[:, self.blocks[self.widest]].shape[1] >= MIN_WIDTH)

    def name_of(self, entry: int) -> str:
        name, block = next((name, block) for name, block in self.blocks.items() if entry < block.stop)
        return name if block.stop - block.start == 1 else f"{name}[{entry - block.start}]"

    def where(self, chosen: NDArray[np.intp]) -> Self:
        arrays: dict[str, Any] = {
            name: each[chosen] for name, each in vars(self).items() if isinstance(each, np.ndarray)
        }
        return replace(self, **arrays)

    def sampled(self, limit: int) -> Self:
        """Return at most `limit` steps: the first ones, and some of those that follow."""
        count = min(len(self.moves), LAST_STEP)
        later = np.linspace(0, count - 1, limit // 2).astype(int)
        return self.where(np.union1d(np.arange(min(count, limit // 2)), later))


def places(sizes: Sizes, *, is_reversed: bool = False) -> dict[str, slice]:
    """Return each result's place in a vector that holds them all, in their order or the reverse."""
    names = list(sizes)[::-1] if is_reversed else list(sizes)
    ends = dict(zip(names, itertools.accumulate(sizes[name] for name in names), strict=True))
    return {name: slice(ends[name] - size, ends[name]) for name, size in sizes.items()}


def candidate_paths(run: Run, sizes: Sizes, program: Program, limit: int) -> Iterator[Steps]:
    """Yield each way to read the run as steps, likeliest first. Only a fit to a model can tell which is true."""
    for holders in assignments(run, sizes, program):
        counts = set()
        for by_outer_loop in (False, True):
            steps = path_of(holders, sizes, by_outer_loop=by_outer_loop)
            if steps is None or len(steps.moves) in counts:
                continue
            counts.add(len(steps.moves))
            steps = steps.sampled(limit)
            steps = replace(steps, batches=recorded_batches(run, steps.times))
            yield steps
            # Code may work with the opposite of a number, and negate it at the end.
            is_negated = [sizes[name] == 1 and not holders[name].is_returned for name in sizes]
            if any(is_negated):
                signs = np.repeat(np.where(is_negated, -1, 1), list(sizes.values()))
                negated = {name: signs * getattr(steps, name) for name in ("before", "after", "moves", "previous")}
                yield replace(steps, **negated)


def assignments(run: Run, sizes: Sizes, program: Program) -> Iterator[dict[str, Holder]]:
    """Yield each choice of the variables that may hold the parameters, likeliest first."""
    returned = {name: [id(variable) for variable in run.sources(name)] for name in sizes}

    def candidates(name: str, size: int) -> list[Variable]:
        sized = [variable for variable in run.sources(name, MAX_DISTANCE) if variable.last.size == size]
        # An average or an opposite of the parameters does not feed back into them, as a gradient's variable would.
        writes = [statement.writes for each in run.sources(name) for statement in _writers(each, program)]
        fed_back = program.reached_from(frozenset().union(*writes))
        found = [each for each in sized if id(each) in returned[name] or _updates_itself(each, program) - fed_back]
        found = sorted(found, key=lambda variable: variable.changes < 3)[:MAX_CANDIDATES]
        if not any(id(each) in returned[name] for each in found):
            found.reverse()  # a sum is nearer than its terms
        if size == 1 and all(each.changes < 3 for each in found):  # the loop's own may be replaced afterwards
            feeding = run.sources(max(sizes, key=sizes.__getitem__), MAX_FEEDING)
            own = [each for each in feeding if each.last.size == 1 and _updates_itself(each, program)]
            found += [each for each in own if (each.numbers % 1).any()][:MAX_CANDIDATES]
        return found

    for variables in itertools.product(*(candidates(name, size) for name, size in sizes.items())):
        if len(set(map(id, variables))) == len(variables):
            pairs = zip(sizes, variables, strict=True)
            yield {name: Holder(variable, slice(None), id(variable) in returned[name]) for name, variable in pairs}
    for variable in candidates(next(iter(sizes)), sum(sizes.values())) if len(sizes) > 1 else ():
        for is_reversed in (False, True):
            parts = places(sizes, is_reversed=is_reversed)
            yield {name: Holder(variable, part, id(variable) in returned[name]) for name, part in parts.items()}


def idle_updates(run: Run, name: str, program: Program) -> list[Statement]:
    """Return the statements that update a result, if loops made passes and it never changed."""
    variables = run.sources(name)
    if any(variable.changes > 1 for variable in variables) or not any(loop.passes > 1 for loop in run.loops.values()):
        return []
    writers = program.writers(
        {name for each in variables for first in _writers(each, program) for name in first.writes}
    )
    return [statement for statement in writers if statement.writes & statement.reads and statement.computes]


def _writers(variable: Variable, program: Program) -> list[Statement]:
    return program.on_lines({state.line for state in variable.states}, variable.name)


def _updates_itself(variable: Variable, program: Program) -> set[Statement]:
    return {statement for statement in _writers(variable, program) if statement.writes & statement.reads}


def path_of(holders: dict[str, Holder], sizes: Sizes, *, by_outer_loop: bool = False) -> Steps | None:
    """Return the finite steps of the widest result, with what the others did meanwhile, or None if there are none."""
    widest = holders[max(sizes, key=sizes.__getitem__)]
    passes = _passes(widest.variable, by_outer_loop=by_outer_loop)
    if not passes:
        return None
    first_moves = {name: _first_move(holder.variable) for name, holder in holders.items()}
    ends = [states[-1].time for states in passes]
    starts = [states[0].time - 1 for states in passes]
    columns, lines = [], []
    for name, holder in holders.items():
        if first_moves[name] <= passes[0][0].time:  # it is written before the widest, or with it
            times = [first_moves[name] - 1, *ends]
        else:
            times = [*starts, _last_move(holder.variable)]
        columns.append(holder.at(times))
        lines.append(holder.lines_at(times[1:]))
    points = np.hstack(columns)
    if len(passes) > 2:  # the last may have been cut short
        points = points[:-1]
    points = points[np.logical_and.accumulate((np.abs(points) < LARGEST).all(axis=1))]
    if len(points) < 2:
        return None
    steps = Steps.of(sizes, points[:-1], np.diff(points, axis=0))
    order = tuple(sorted(holders, key=first_moves.__getitem__))
    taken = np.s_[: len(points) - 1]
    return replace(steps, times=np.array(starts[taken]), lines=np.transpose(lines)[taken], holders=holders, order=order)


def _first_move(variable: Variable) -> int:
    return next((state.time for state in variable.states[1:] if state.loop), 10**9)


def _last_move(variable: Variable) -> int:
    return next((state.time for state in reversed(variable.states) if state.loop), 0)


def _passes(variable: Variable, *, by_outer_loop: bool) -> list[list[State]]:
    """Group a variable's changes by the pass of a loop. Entries that are written one by one belong together."""
    kept = variable.states if variable.is_complete else variable.states[:-1]
    passes: list[list[State]] = []
    last_entry = None
    for old, new in itertools.pairwise(kept):
        if not new.loop or old.value.size != new.value.size:
            continue
        changed = np.flatnonzero(old.value != new.value)
        entry = int(changed[0]) if len(changed) == 1 else None
        if by_outer_loop:
            is_same = (new.loop, new.iteration) == (old.loop, old.iteration)
        else:
            is_same = new.pass_id == old.pass_id or (
                entry is not None and last_entry is not None and entry > last_entry
            )
        if is_same and passes:
            passes[-1].append(new)
        else:
            passes.append([new])
        last_entry = entry
    return passes
