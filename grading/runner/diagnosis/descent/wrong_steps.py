"""Build the finding for a wrong step of a descent: its lines, and a table that compares it with the right one."""

from collections.abc import Collection, Iterable
from functools import partial

import numpy as np

from grading.reports import message
from grading.reports.report import COMPARISON, Message
from grading.runner.diagnosis.audit import MAX_CITED, Audit, Finding
from grading.runner.diagnosis.descent.drivers import MAX_DISTANCE
from grading.runner.diagnosis.descent.faults import FROZEN, ROWS_LEFT_OUT, WEIGHT, Fault, Reading
from grading.runner.diagnosis.descent.fitting import Fit
from grading.runner.diagnosis.descent.objectives import Array, Objective
from grading.runner.diagnosis.descent.paths import Holder, Steps
from grading.runner.diagnosis.descent.traces import descent_trace
from grading.runner.diagnosis.runs import Run, Variable
from grading.runner.diagnosis.slicing import Statement, lines_of
from grading.runner.execution.failures import Picture

MAX_ENTRIES = 3  # of a result, in the table
LEAST_ERROR = 0.01  # of a step that is marked as wrong, as a share of its length
# These lie in the arithmetic of a step, and not in a condition that chooses its rows.
IN_ARITHMETIC = ("step-reversed", "step-without-penalty", "step-penalty-reversed", "step-accumulates", FROZEN, WEIGHT)
# These show only over many steps: each alone might be a right one, on a batch of rows.
IN_BATCHES = ("step-one-row", ROWS_LEFT_OUT)
# These may also lie on a line that reads no data.
IN_CONSTANTS = ("step-accumulates", WEIGHT)


def step_finding(reading: Reading, run: Run, faults: list[Fault], right: Objective, audit: Audit) -> Finding:
    """Return the finding for the first of the faults. The others follow as details."""
    steps = reading.fit.steps
    first, *others = (fault_message(fault, steps) for fault in faults)
    expected = _right_moves(reading, right, {fault.id for fault in faults})
    lengths = np.maximum(np.linalg.norm(expected, axis=1), np.linalg.norm(steps.moves, axis=1))
    errors = np.linalg.norm(steps.moves - expected, axis=1) / lengths
    shown = int(np.argmax(errors >= errors.max() / 2))  # an early step that is plainly wrong
    what, sign = ("gradient", -1) if steps.is_gradient else ("move", 1)
    columns = (steps.before[shown], sign * steps.moves[shown], sign * expected[shown])
    rows: list[list[Message | float]] = [
        [message("descent-name", name=steps.name_of(entry)), *(float(column[entry]) for column in columns)]
        for block in steps.blocks.values()
        for entry in range(block.start, block.stop)[:MAX_ENTRIES]
    ]
    lines = fault_lines(reading, faults, right, audit)
    names = f"{'∇' if steps.is_gradient else 'Δ'}({', '.join(steps.blocks)})"
    # Where a result has no one rate, its right move is known only roughly.
    least = errors[shown] if None in reading.fit.ratios.values() else min(errors[shown], LEAST_ERROR)
    marked = [] if any(fault.id in IN_BATCHES for fault in faults) else np.flatnonzero(errors >= least).tolist()
    return Finding(
        "step",
        first,
        blamed_lines(lines, reading, run, audit),
        details=[*others, message(f"descent-{what}-example", number=int(steps.numbers[shown]))],
        headings=[message(f"descent-{name}") for name in ("parameter", "before", f"{what}-found", f"{what}-right")],
        rows=rows,
        case=reading.case,
        picture=Picture(COMPARISON, **{f"found {names}": columns[1], f"right {names}": columns[2]}),
        computed_on=lines,
        trace=partial(descent_trace, run, steps, right, right_moves={index: expected[index] for index in marked}),
    )


def fault_message(fault: Fault, steps: Steps) -> Message:
    return message(fault.id, names=", ".join(fault.results or steps.blocks))


def fault_lines(reading: Reading, faults: list[Fault], right: Objective, audit: Audit) -> list[int]:
    """Return the lines that compute the faulty parts of the step, the update first."""
    steps = reading.fit.steps
    errors = np.abs(steps.moves - _right_moves(reading, right, {fault.id for fault in faults}))
    is_wrong = errors > 1e-4 * np.abs(steps.moves).max(axis=1, keepdims=True)
    wrong = [name for name, block in steps.blocks.items() if is_wrong[:, block].any()] or list(steps.blocks)
    return [line for fault in faults for line in _lines(fault, fault.results or wrong, steps, audit)]


def blamed_lines(lines: list[int], reading: Reading, run: Run, audit: Audit) -> list[int]:
    """Narrow a fault's lines by what the run shows. Of many that only do arithmetic, keep the updates."""
    fit = reading.fit
    updates = [line for line in update_lines(fit.steps, audit) if line in lines]
    if fit.is_stale:
        lines = _never_refreshed(fit.steps, run, audit) or lines
    elif fit.objective.faults:
        innocent = _applying_lines(fit, run, audit)
        return [line for line in lines if line not in innocent] or lines
    return lines if len(set(lines)) <= MAX_CITED else updates


def _never_refreshed(steps: Steps, run: Run, audit: Audit) -> list[int]:
    """Return the lines that compute an array for the steps from the parameters, and do so only before the loop."""
    parameters = _parameters(steps, audit)
    feeding = audit.program.sources(_updates(steps.holders.values(), audit), given=parameters)
    depending = feeding & audit.program.reached_from(parameters)
    fixed = (each for each in run.variables if each.changes == 1 and each.last.size > 1 and not each.states[0].loop)
    written = (statement for each in fixed for statement in audit.program.on_lines([each.states[0].line], each.name))
    return [statement.first for statement in written if statement in depending]


def _applying_lines(fit: Fit, run: Run, audit: Audit) -> list[int]:
    """Return the updates that only apply a wrong gradient, which was in a variable already."""

    def is_held(name: str, variable: Variable) -> bool:
        holder, wanted = fit.steps.holders[name], fit.directions[:, fit.steps.blocks[name]]
        if variable.changes < 3 or variable.last.size not in (wanted.shape[1], holder.variable.last.size):
            return False
        part = slice(None) if variable.last.size == wanted.shape[1] else holder.part
        held = Holder(variable, part, is_returned=False).at(fit.steps.times.tolist())
        return bool(abs(np.vdot(held, wanted)) > (1 - 1e-6) * np.linalg.norm(held) * np.linalg.norm(wanted))

    held = [name for name in fit.steps.blocks if any(is_held(name, each) for each in run.sources(name, MAX_DISTANCE))]
    return lines_of(_updates([fit.steps.holders[name] for name in held], audit))


def _lines(fault: Fault, concerned: Collection[str], steps: Steps, audit: Audit) -> list[int]:
    through_tests = fault.id not in IN_ARITHMETIC

    def feeding(names: Iterable[str]) -> set[Statement]:
        updates = _updates([steps.holders[name] for name in names], audit)
        return audit.program.sources(updates, given=_parameters(steps, audit), through_tests=through_tests)

    own = feeding(concerned)
    if fault.id not in IN_CONSTANTS:
        own = own - feeding(steps.blocks.keys() - concerned) or own
    if fault.id == ROWS_LEFT_OUT:  # it lies in the indices
        own = own - audit.program.reached_from(_parameters(steps, audit)) or own
    elif fault.id not in IN_CONSTANTS:
        own &= _reached_from_data(steps, audit)
    return lines_of(statement for statement in own if through_tests or statement.reads or not statement.tests)[::-1]


def update_lines(steps: Steps, audit: Audit) -> list[int]:
    return lines_of(_updates(steps.holders.values(), audit))


def step_lines(steps: Steps, audit: Audit) -> list[int]:
    """Return the lines that compute a step from the data, the updates first."""
    return _lines(Fault(""), list(steps.blocks), steps, audit)


def rate_lines(steps: Steps, audit: Audit) -> list[int]:
    """Return the lines that feed the updates with a number which depends on no parameter and no array."""
    updates = _updates(steps.holders.values(), audit)
    feeding = audit.program.sources(updates, given=_parameters(steps, audit), through_tests=False)
    return lines_of(feeding - _reached_from_data(steps, audit))


def _updates(holders: Iterable[Holder], audit: Audit) -> list[Statement]:
    return [update for holder in holders for update in holder.updates(audit.program)]


def _parameters(steps: Steps, audit: Audit) -> set[str]:
    return {name for update in _updates(steps.holders.values(), audit) for name in update.writes}


def _reached_from_data(steps: Steps, audit: Audit) -> set[Statement]:
    return audit.program.reached_from([*_parameters(steps, audit), *audit.call.arrays])


def _right_moves(reading: Reading, right: Objective, fault_ids: Collection[str]) -> Array:
    """Return the moves that the same rates would give with the right gradient."""
    fit = reading.fit
    points = fit.steps.before
    batches = np.ones_like(fit.batches) if {*IN_BATCHES} & {*fault_ids} else fit.batches
    if fit.is_newton:
        gradients = (
            np.linalg.pinv(right.hessian(reading.case, points)) @ right.gradient(reading.case, points)[..., None]
        )
        directions = gradients[..., 0]
    else:
        directions = (batches[..., None] * right.row_gradients(reading.case, points)).sum(axis=1)
        directions += batches.mean(axis=1, keepdims=True) * right.penalty_gradient(reading.case, points)
    for name, block in fit.steps.blocks.items():
        directions[:, block] *= abs(fit.ratios[name] or 1)
    momenta = 0 * fit.momenta if "step-accumulates" in fault_ids else fit.momenta
    return np.asarray(momenta[:, None] * fit.steps.previous - np.abs(fit.rates)[:, None] * directions)
