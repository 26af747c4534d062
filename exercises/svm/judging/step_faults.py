"""Say what wrong pair steps are the steps for, by finding the one slip that gives them all."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import combinations

import numpy as np

from grading.api import Variable, message

from .pair_runs import PairRun
from .pair_steps import Pair, Step
from .step_evidence import (
    LEAST_EVIDENCE,
    MAX_DISTANCE,
    Evidence,
    Fault,
    as_kernel,
    blocking_lines,
    is_unclipped,
    key_of,
    made,
    made_either_way,
    name_of,
    partner_of,
    value_before,
    value_lines,
    variable_that,
    writers,
)

STEPS_A_RUN = 12
HUGE = 1e9  # beside such a number, a float keeps too few decimals for a step
ROUNDINGS = 16  # that may add up in one step


def find_fault(runs: list[PairRun]) -> Fault | None:
    """Return the first slip that explains the early wrong steps of every run."""
    early = [(run, step) for run in runs for step in run.wrong_steps[:STEPS_A_RUN]]
    if len(early) < LEAST_EVIDENCE:
        return None
    # A step that breaks a constraint can spoil a cache, so such a slip is judged by each run's first wrong step.
    first = [(run, run.wrong_steps[0]) for run in runs]
    finders = [(find, early) for find in (_other_matrix, _other_ceiling, _other_tube, _lone_move, _clipped_apart)]
    if broken := [(run, step) for run, step in first if not (step.keeps_balance and step.keeps_box)]:
        finders += [(find, broken) for find in (_clipped_apart, _partner, _formula, _bounds, _lone_inside)]
    else:
        finders += [(_blown_up, first), *((find, early) for find in (_formula, _errors, _curvature, _bounds))]
    return next(filter(None, (find(wrong) for find, wrong in finders)), None)


def _other_matrix(wrong: Evidence) -> Fault | None:
    """Find a matrix of the student's, or rows whose inner products make one, for which the steps are right."""

    def fits(run: PairRun, step: Step, variable: Variable) -> bool:
        K = as_kernel(variable, step.dual)
        return K is not None and replace(step, dual=replace(step.dual, K=K)).is_right

    inside = [(run, step) for run, step in wrong if is_unclipped(step)]
    found = variable_that(fits, wrong) if len(inside) >= LEAST_EVIDENCE else None
    if found is None:
        return None
    return replace(_fault_in(found, "step-other-matrix", inside), is_other_problem=True)


def _other_ceiling(wrong: Evidence) -> Fault | None:
    """Find that the steps are right for the box whose ceiling is the largest multiplier that a run reached."""
    ceilings = {id(run): max(step.after.max() for step in run.steps) for run, _ in wrong}
    is_capped = [np.isclose(step.after, ceilings[id(run)])[step.changed].any() for run, step in wrong]
    if not all(replace(step, dual=replace(step.dual, C=ceilings[id(run)])).is_right for run, step in wrong):
        return None

    def holds_it(run: PairRun, _step: Step, variable: Variable) -> bool:
        return variable.changes == 1 and variable.last.size == 1 and bool(np.isclose(variable.last, ceilings[id(run)]))

    capped = [both for both, at_ceiling in zip(wrong, is_capped, strict=True) if at_ceiling]
    if found := variable_that(holds_it, capped):
        text = message("step-other-ceiling", name=name_of(found), ceiling=found.last[0])
        return Fault(text, capped, found.lines, is_other_problem=True)
    return None


def _other_tube(wrong: Evidence) -> Fault | None:
    """Find that a regression's steps are right with ε left out, or with its sign wrong on one side or both."""

    def fits(step: Step, upper: int, lower: int) -> bool:
        dual = step.dual
        shifts = np.where(dual.signs > 0, upper, lower) * (dual.epsilon or 0)
        return replace(step, dual=replace(dual, p=dual.p + shifts)).is_right

    if any(all(fits(step, *shifts) for _, step in wrong) for shifts in ((1, -1), (2, -2), (2, 0), (0, -2))):
        errors, unexplained = _errors(wrong), Fault(message("step-other-tube"), wrong)
        return replace(errors or unexplained, message=unexplained.message, evidence=wrong, is_other_problem=True)
    return None


def _clipped_apart(wrong: Evidence) -> Fault | None:
    def fits(step: Step, pair: Pair) -> bool:
        clipped = pair.moved(pair.slope / pair.curvature).clip(0, step.dual.C)
        return bool(np.allclose(step.after[step.changed], clipped, rtol=0, atol=step.tolerance))

    paired = [(run, step) for run, step in wrong if step.pair]
    if len(paired) >= LEAST_EVIDENCE and all(step.pair and fits(step, step.pair) for _, step in paired):
        return Fault(message("step-clipped-apart"), paired)
    return None


def _lone_move(wrong: Evidence) -> Fault | None:
    lone = [(run, step) for run, step in wrong if len(step.changed) == 1]
    if len(lone) < len(wrong) or not _mostly(partner_of(step) is not None for _, step in lone):
        return None
    shown = [(run, step) for run, step in lone if partner_of(step) is not None]
    run, step = shown[0]
    blocking = blocking_lines([run for run, _ in lone])
    for variable in run.run.variables:
        state = variable.at(step.writes[0].time)
        if state and state.time == step.writes[0].time and state.value.size == 1:  # one write changed both
            text = message("step-view", name=name_of(variable))
            return Fault(text, shown, variable.lines[:1], blocking[:1])
    return Fault(message("step-partner-stays"), shown, blocking[:1] or run.writing_lines, blocking + run.writing_lines)


def _lone_inside(wrong: Evidence) -> Fault | None:
    """Judge a few steps by those that end inside the box: on a bound, coordinate ascent would give the same."""
    inside = [(run, step) for run, step in wrong if 0 < step.after[step.changed[0]] < step.dual.C - step.tolerance]
    return _lone_move(inside) if len(inside) >= LEAST_EVIDENCE else None


def _partner(wrong: Evidence) -> Fault | None:
    """Find that one multiplier gets its right value, and the other does not follow."""
    paired = [(run, step) for run, step in wrong if step.pair]
    if len(paired) < LEAST_EVIDENCE or any(step.keeps_balance for _, step in paired):
        return None
    if not all(step.pair and made(step, step.pair.best_move) for _, step in paired):
        return None
    is_opposite = all(abs(step.moves.sum()) <= step.tolerance for _, step in paired)
    text = message("step-partner-sign" if is_opposite else "step-partner-wrong")
    return Fault(text, paired, _partner_lines(paired))


def _partner_lines(paired: Evidence) -> list[int]:
    """Return the lines that computed and wrote the one multiplier that missed its right value."""

    def missed_first(step: Step) -> list[int]:
        right = step.pair.moved(step.pair.best_move) if step.pair else 0
        return [step.changed[index] for index in np.argsort(-np.abs(step.after[step.changed] - right))]

    values = [[value_lines(run, step, [k]) for k in missed_first(step)] for run, step in paired]
    # A number that also gives the other multiplier its right value, or that matches by chance, is innocent.
    own = [
        line
        for line in values[0][0]
        if _mostly(line in missed for missed, _ in values) and not _mostly(line in other for _, other in values)
    ]
    step = paired[0][1]
    k = missed_first(step)[0]
    return [next(write.line for write in step.writes if write.value[k] == step.after[k]), *own[-1:]]


# The moves that each slip can give a pair.
FORMULAS: dict[str, Callable[[Pair], Iterable[float]]] = {
    "step-unclipped": lambda pair: [pair.slope / pair.curvature],
    "step-reversed": lambda pair: [pair.clipped(-pair.slope / pair.curvature)],
    "step-first-errors": lambda pair: [pair.clipped((pair.dual.p[pair.i] - pair.dual.p[pair.j]) / pair.curvature)],
    "step-labels": lambda pair: [pair.clipped(difference / pair.curvature) for difference in range(-4, 5)],
}


def _formula(wrong: Evidence) -> Fault | None:
    paired = [(run, step, step.pair) for run, step in wrong if step.pair]
    for name, moves in FORMULAS.items():
        # At a bound many formulas agree, so only the other steps tell them apart.
        telling = [(run, step) for run, step, _ in paired if is_unclipped(step) or not step.keeps_box]
        fits = all(any(made(step, move) for move in moves(pair)) for _, step, pair in paired)
        if fits and len(telling) >= LEAST_EVIDENCE:
            errors = _errors(wrong) if name in ("step-first-errors", "step-labels") else None
            return replace(errors, message=message(name), evidence=telling) if errors else Fault(message(name), telling)
    return None


def _blown_up(wrong: Evidence) -> Fault | None:
    """Find a running number, such as b, that had grown so large that rounding spoils the steps computed from it."""

    def grown(step: Step, variables: list[Variable]) -> list[Variable]:
        return [variable for variable in variables if _has_blown_up(step, variable)]

    suspects = [grown(step, run.run.sources("alpha", MAX_DISTANCE)) for run, step in wrong]
    carried = [[variable for variable in found if not variable.states[0].loop] for found in suspects]
    if not all(carried):
        return None
    run, step = wrong[0]
    found = carried[0][0]
    text = message("step-blown-up", name=name_of(found), value=value_before(step, found)[0])
    return Fault(text, wrong, writers(run, found, *grown(step, run.run.inputs_of(found))))


def _has_blown_up(step: Step, variable: Variable) -> bool:
    """Whether a number grew by degrees, unlike a stand-in for infinity, until its rounding covers the step's error."""
    value = np.abs(value_before(step, variable))
    if step.pair is None or value.size != 1 or not HUGE < value[0] < np.inf:
        return False
    error = np.abs(step.moves - step.pair.best_move).max() * step.pair.curvature
    has_grown = any(np.sqrt(HUGE) < np.abs(state.value).max() < HUGE for state in variable.states)
    return bool(has_grown and error <= ROUNDINGS * np.spacing(value[0]))


def _errors(wrong: Evidence) -> Fault | None:
    """Find the student's own errors, in an array or in two numbers, for which the steps are right."""
    inside = [(run, step) for run, step in wrong if is_unclipped(step)]

    def explains(difference: float, step: Step) -> bool:
        return bool(step.pair) and made_either_way(step, difference / step.pair.curvature)  # type: ignore[union-attr]

    def array_fits(_run: PairRun, step: Step, variable: Variable) -> bool:
        held = value_before(step, variable)
        if held.size not in (len(step.before), step.dual.rows):
            return False
        held = np.resize(held, len(step.before))
        p, tube = step.dual.p, (step.dual.epsilon or 0) * step.dual.signs
        # The array may hold the errors, of either sign and without ε, or the gradient, or the scores.
        readings = (held, held - tube, held + tube, held * step.dual.signs, held - p)
        return any(explains(float(np.subtract(*reading[step.changed])), step) for reading in readings)

    if len(inside) < LEAST_EVIDENCE:
        return None
    if found := variable_that(array_fits, inside):
        return Fault(message("step-wrong-cache", name=name_of(found)), inside, *_error_lines(inside[0][0], found))
    numbers = [
        {key_of(v): value_before(step, v) for v in run.run.variables if v.last.size == 1} for run, step in inside
    ]
    variables = {key_of(variable): variable for variable in inside[0][0].run.variables}
    usable = [key for key in numbers[0] if all(key in held and held[key].size == 1 for held in numbers)]
    for first, second in combinations(usable, 2):
        differences = (held[first][0] - held[second][0] for held in numbers)
        if all(explains(difference, step) for difference, (_, step) in zip(differences, inside, strict=True)):
            both = variables[first], variables[second]
            text = message("step-wrong-errors", first=name_of(both[0]), second=name_of(both[1]))
            return Fault(text, inside, *_error_lines(inside[0][0], *both))
    return None


def _error_lines(run: PairRun, *errors: Variable) -> tuple[list[int], list[int]]:
    """Return the lines that wrote the errors or a running array behind them, such as w, and all that compute those."""
    arrays = [one for error in errors for one in run.run.inputs_of(error) if one.last.size > 1 and one.changes > 1]
    others = [array for array in arrays if not any(np.array_equal(array.last, held.last) for held in run.variables)]
    states = [state for variable in (*errors, *others) for state in variable.states]
    afterwards = {state.line for state in states if not state.loop and state.time > run.steps[0].writes[0].time}
    lines = [line for variable in (*errors, *others) for line in variable.lines if line not in afterwards]
    return writers(run, *errors, *others), lines


def _curvature(wrong: Evidence) -> Fault | None:
    """Find the student's own divisor for which the steps are right."""
    inside = [(run, step) for run, step in wrong if is_unclipped(step)]

    def fits(_run: PairRun, step: Step, variable: Variable) -> bool:
        held = value_before(step, variable)
        if held.size not in (1, len(step.before)):
            return False
        divisors = held if held.size == 1 else held[step.changed]
        return step.pair is not None and any(made_either_way(step, step.pair.slope / one) for one in divisors)

    found = variable_that(fits, inside)
    return _fault_in(found, "step-wrong-curvature", inside) if found else None


def _fault_in(variable: Variable, message_id: str, evidence: Evidence) -> Fault:
    text = message(message_id, name=name_of(variable))
    return Fault(text, evidence, writers(evidence[0][0], variable), variable.lines)


def _bounds(wrong: Evidence) -> Fault | None:
    """Find that each step is either not clipped, or clipped to some other sum of C and the two multipliers."""

    def fits(step: Step) -> bool:
        if step.pair is None:
            return not step.keeps_balance
        first, second = step.before[step.changed]
        sums = np.array([0, first + second, first - second, second - first])
        ends = np.concatenate([sums, step.dual.C + sums, sums - step.dual.C])
        is_at_end = np.isclose(step.after[step.changed][:, None], ends, rtol=0, atol=step.tolerance).any()
        return bool(is_at_end) or made(step, step.pair.slope / step.pair.curvature)

    runs = {id(run): run for run, _ in wrong}.values()
    unclipped = [
        step for run in runs for step in run.steps if step.pair and made(step, step.pair.slope / step.pair.curvature)
    ]
    if min(len(unclipped), len(wrong)) < LEAST_EVIDENCE or not all(fits(step) for _, step in wrong):
        return None
    lines = [line for run, step in wrong for line in value_lines(run, step)]
    commonest = sorted(set(lines), key=lines.count, reverse=True)
    return Fault(message("step-wrong-bounds"), wrong, commonest[:3], commonest)


def _mostly(facts: Iterable[bool]) -> bool:
    counted = list(facts)
    return counted.count(False) <= len(counted) // 4
