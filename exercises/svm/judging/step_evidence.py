"""Compare wrong pair steps with the student's other variables, and find the lines that had a part in them."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from grading.api import Message, Variable
from reference_impl.arrays import Matrix, Vector

from .dual import Dual
from .pair_runs import PairRun
from .pair_steps import Pair, Step

LEAST_EVIDENCE = 3  # steps
MAX_DISTANCE = 8  # of a variable that has a part in a step, in computations

Evidence = list[tuple[PairRun, Step]]


@dataclass(frozen=True)
class Fault:
    """A slip, the steps that show it, the lines that wrote its wrong values, and those that feed them."""

    message: Message
    evidence: Evidence
    lines: list[int] = field(default_factory=list)
    computed_on: list[int] = field(default_factory=list)
    is_other_problem: bool = False


def value_lines(run: PairRun, step: Step, among: list[int] | None = None) -> list[int]:
    """Return the lines that, in the step's pass, computed a new multiplier or its change before it was written."""
    changed = among or step.changed
    targets = np.abs(np.concatenate([step.after[changed], (step.after - step.before)[changed]]))
    # An index may equal a multiplier by chance.
    states = (one.at(step.writes[-1].time) for one in run.run.sources("alpha", 3) if not one.is_index)
    return [
        state.line
        for state in states
        if state and state.value.size == 1 and state.pass_id == step.writes[0].pass_id
        if state.value[0] and np.isclose(abs(state.value[0]), targets, rtol=1e-9, atol=0).any()
    ]


def partner_of(step: Step) -> Pair | None:
    """Return a pair whose right step moves the one changed multiplier as this step did."""
    (k,) = step.changed
    pairs = (Pair(step.dual, step.before, k, other) for other in range(len(step.before)) if other != k)
    return next((pair for pair in pairs if abs(pair.moved(pair.best_move)[0] - step.after[k]) <= step.tolerance), None)


def blocking_lines(runs: list[PairRun]) -> list[int]:
    """Return the lines of the tests that held the code back in every one of these runs."""
    tests = [test for test in runs[0].run.blocking_tests if all(test in run.run.blocking_tests for run in runs)]
    return [test[0] for test in tests] + [line for test in tests for line in test[1:]]


def variable_that(fits: Callable[[PairRun, Step, Variable], bool], evidence: Evidence) -> Variable | None:
    """Return a variable that α depends on and that fits every step. Of several, the one with most lines."""

    def always_fits(key: object) -> bool:
        return all(any(fits(run, step, v) for v in run.run.variables if key_of(v) == key) for run, step in evidence)

    if len(evidence) < LEAST_EVIDENCE:
        return None
    first = evidence[0][0]
    holders = set(map(key_of, first.variables))
    others = [one for one in first.run.sources("alpha", MAX_DISTANCE) if one.lines and key_of(one) not in holders]
    return max((one for one in others if always_fits(key_of(one))), key=lambda one: len(one.lines), default=None)


def key_of(variable: Variable) -> tuple[str, tuple[int, ...]]:
    """Return what is the same for a variable in every run."""
    return variable.name, tuple(variable.lines)


def name_of(variable: Variable) -> str:
    return variable.name.removeprefix(".")


def value_before(step: Step, variable: Variable) -> Vector:
    state = variable.at(step.writes[0].time - 1)
    return state.value if state else np.empty(0)


def as_kernel(variable: Variable, dual: Dual) -> Matrix | None:
    """Return the kernel matrix that a classifier's variable would be, or would give by its rows' inner products."""
    if dual.epsilon is not None or variable.last.size not in (dual.rows**2, 2 * dual.rows, 3 * dual.rows):
        return None
    held = variable.last.reshape(dual.rows, -1)
    return held if held.shape[1] == dual.rows else held @ held.T


def writers(run: PairRun, *variables: Variable) -> list[int]:
    """Return the lines that changed each variable while the run took steps or, if none did, all that write it."""
    end = run.steps[-1].writes[-1].time
    lines = []
    for variable in variables:
        lines += [state.line for state in variable.states if state.loop and state.time <= end] or variable.lines
    return list(dict.fromkeys(lines))


def is_unclipped(step: Step) -> bool:
    """Whether the step is a pair's, and ends strictly between that pair's limits."""
    if step.pair is None or not step.keeps_balance:
        return False
    low, high = step.pair.limits
    return bool(low + step.tolerance < step.moves[0] < high - step.tolerance)


def made(step: Step, move: float) -> bool:
    """Whether one of the step's two multipliers made this move."""
    return bool(np.abs(step.moves - move).min() <= step.tolerance / 10 + 1e-4 * abs(move) < np.inf)


def made_either_way(step: Step, move: float) -> bool:
    return made(step, move) or made(step, -move)
