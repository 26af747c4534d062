"""Find the multipliers in a recorded run, and read their changes as steps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product

import numpy as np

from grading.api import Loop, Run, State, Variable
from reference_impl.arrays import Vector

from .dual import Dual, DualAnswer
from .pair_steps import SMALLEST_STEP, Step

MAX_STEPS = 1500  # that are read of one run


@dataclass(frozen=True)
class PairRun:
    """A run's multipliers, from their start through each step of its main loop."""

    run: Run
    dual: Dual
    variables: tuple[Variable, ...]  # that hold them
    states: list[State]  # from the start
    steps: list[Step]  # without the smallest
    end: DualAnswer

    @property
    def start(self) -> State:
        return self.states[0]

    @cached_property
    def wrong_steps(self) -> list[Step]:
        """The wrong steps that began inside the box."""
        wrong = [step for step in self.steps if not step.is_right and step.began_in_box]
        # Textbook SMO drops the partner's move where it is small, which is harmless if the sum stays near zero.
        return [step for step in wrong if not (step.is_small_lone_move and self.end.is_feasible)]

    @property
    def is_pairwise(self) -> bool:
        return all(len(step.rows) <= 2 for step in self.steps)

    @property
    def ends_well(self) -> bool:
        return self.end.is_feasible and self.end.is_optimal

    @property
    def is_failure(self) -> bool:
        return self.run.failure is not None or not self.ends_well

    @property
    def writing_lines(self) -> list[int]:
        """The lines that would write the multipliers after their start, whether or not they ran."""
        return [line for variable in self.variables for line in variable.lines if line != self.start.line]

    def loop_lines(self, distance: int, *, only_constant: bool = False) -> list[int]:
        """Return the lines of what the multipliers are computed from inside a loop, nearest first."""
        inside = [variable for variable in self.run.sources("alpha", distance) if variable.states[0].loop]
        return [line for variable in inside if variable.changes == 1 or not only_constant for line in variable.lines]

    @property
    def update_line(self) -> int:
        """The line that computed the multipliers' last value in the loop, which others may only have passed on."""
        last = max(self.variables[0].states, key=lambda state: (state.loop > 0, state.time))
        held = (variable.at(last.time) for variable in self.run.sources("alpha"))
        same = [state for state in held if state and np.array_equal(state.value, last.value)]
        return min(same, key=lambda state: state.time, default=last).line

    @property
    def loop(self) -> Loop | None:
        return self.run.loops.get(self.steps[-1].writes[0].loop) if self.steps else None


def follow(run: Run, dual: Dual) -> PairRun | None:
    """Return the run's steps, or None if its multipliers were not found. Of several readings, the kindest counts."""
    readings = [_read(run, dual, variables, view) for variables, view in _holders(run, dual)]
    if "alpha" in run.results:
        returned = np.concatenate([run.results[name] for name in run.results if name.startswith("alpha")])
        readings = [one for one in readings if _is_returned(one, returned)]
    else:  # nothing shows on what scale another variable holds them, but a right step does
        own = [id(variable) for variable in run.sources("alpha")]
        readings = [one for one in readings if id(one.variables[0]) in own or any(step.is_right for step in one.steps)]

    def kindness(reading: PairRun) -> tuple[bool, bool, int, int]:
        early = reading.steps[:3]
        right = sum(step.is_right for step in early) - len(early)
        feasible = sum(step.keeps_balance and step.keeps_box for step in early) - len(early)
        return bool(early), reading.is_pairwise, right, feasible

    return max(readings, key=kindness, default=None)


View = Callable[[Vector], Vector]  # from the numbers in the variables to the multipliers


def _holders(run: Run, dual: Dual) -> Iterator[tuple[tuple[Variable, ...], View]]:
    """Yield the variables that may hold the multipliers: as α, times their signs, or for regression as α − α*."""
    distance = 2 if run.results else 0 if run.sources("alpha") and dual.epsilon is None else 1

    def of_size(result: str, size: int, distance: int) -> list[Variable]:
        return [variable for variable in run.sources(result, distance) if variable.last.size == size][:4]

    for variable in of_size("alpha", len(dual.p), distance):
        yield (variable,), lambda alpha: alpha
        if all(variable is not other for other in run.sources("alpha" if dual.epsilon is None else "alpha_star")):
            yield (variable,), lambda u: u * dual.signs  # what is returned as it stands is α
    if dual.epsilon is not None:
        for both in product(of_size("alpha", dual.rows, 0), of_size("alpha_star", dual.rows, 0)):
            if both[0] is not both[1]:
                yield both, lambda alpha: alpha
        for variable in of_size("alpha", dual.rows, distance):
            if any(variable is other for other in run.sources("alpha_star", distance)):
                yield (variable,), lambda beta: np.concatenate([beta, -beta]).clip(0)


def _is_returned(reading: PairRun, returned: Vector) -> bool:
    """Whether the multipliers ended as those returned, which may since have been tidied, or α netted with α*."""
    dual, held = reading.dual, reading.end.alpha
    allowed = 0.01 * max(np.abs(returned).max(), 1e-6)

    def net(alpha: Vector) -> Vector:
        return np.asarray((dual.signs * alpha).reshape(-1, dual.rows).sum(axis=0))

    tidied = (held, held.clip(0, dual.C), np.abs(held)) if returned.any() else (held,)
    return any(np.allclose(net(alpha), net(returned), atol=allowed, equal_nan=True) for alpha in tidied)


def _read(run: Run, dual: Dual, variables: tuple[Variable, ...], view: View) -> PairRun:
    states = [state._replace(value=view(state.value)) for state in _merged_states(variables)]
    first_in_loop = next((index for index, state in enumerate(states) if index and state.loop), len(states))
    scale = float(dual.solution.alpha.max()) if dual.is_hard else dual.C
    steps: list[Step] = []
    before = states[first_in_loop - 1].value
    is_whole = all(variable.is_complete for variable in variables)
    groups = list(islice(_by_step(states[first_in_loop:], dual, before, scale), MAX_STEPS))
    if not (is_whole and all(loop.ended_by for loop in run.loops.values())):
        del groups[-1:]  # the recording may have ended between its writes
    for writes in groups:
        step = Step(dual, before, writes[-1].value, writes, scale)
        before = step.after
        if not np.isfinite(step.after).all() or (steps and len(steps[-1].rows) > 2):
            break
        if steps and not steps[-1].is_right and not step.is_right:  # a step may be written by a loop of its own
            joined = Step(dual, steps[-1].before, step.after, steps[-1].writes + writes, scale)
            if len(joined.rows) <= 2 and not steps[-1].keeps_balance and joined.is_right:
                step = joined
                steps.pop()
        smallest = step.tolerance if len(step.rows) > 2 else SMALLEST_STEP * scale
        if step.size >= smallest and writes[0].loop:
            steps.append(step)
    # What follows the loop may rescale the multipliers, and is no part of the method.
    in_loop = [state.value for state in states if state.loop]
    last = view(np.concatenate([variable.last for variable in variables]))
    end = in_loop[-1] if in_loop and is_whole else last
    return PairRun(run, dual, variables, states[first_in_loop - 1 :], steps, DualAnswer(dual, end, 0))


def _merged_states(variables: tuple[Variable, ...]) -> list[State]:
    """Return the states of the variables side by side, up to the first that was not kept."""
    values = [np.zeros(variable.last.size) for variable in variables]
    kept_until = min((one.states[:-1][-1].time for one in variables if not one.is_complete), default=np.inf)
    timeline = sorted((state.time, index, state) for index, one in enumerate(variables) for state in one.states)
    merged = []
    for time, index, state in timeline:
        if time <= kept_until and state.value.size == values[index].size:
            values[index] = state.value
            merged.append(state._replace(value=np.concatenate(values)))
    is_started = merged and (not merged[0].loop or np.count_nonzero(merged[0].value) > 2 or len(merged) == 1)
    # A list that was built by appending is first seen in its first step.
    return merged if is_started else [timeline[0][2]._replace(value=0 * np.concatenate(values)), *merged]


def _by_step(states: list[State], dual: Dual, before: Vector, scale: float) -> Iterator[list[State]]:
    """Group the writes: a step ends with its pass, or at a balanced pair if a third row or its first line is next."""
    writes: list[State] = []
    for state in states:
        if writes:
            is_over = state.pass_id != writes[0].pass_id
            if not is_over and len(writes) > 1:
                so_far, with_it = (Step(dual, before, last.value, writes, scale) for last in (writes[-1], state))
                is_another = len(with_it.rows) > 2 or state.line == writes[0].line != writes[-1].line
                is_over = so_far.keeps_balance and len(so_far.rows) == 2 and is_another
            if is_over:
                yield writes
                before, writes = writes[-1].value, []
        writes.append(state)
    if writes:
        yield writes
