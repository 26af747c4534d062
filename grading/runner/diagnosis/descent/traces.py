"""Turn the recorded steps of a student's gradient descent into a trace, which a report shows step by step."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from grading.reports import message
from grading.reports.report import Message, Traced
from grading.runner.diagnosis.descent.objectives import Array, Objective
from grading.runner.diagnosis.descent.paths import Steps
from grading.runner.diagnosis.runs import Run
from grading.runner.diagnosis.traces import Frame, Trace

NO_MOVES: Mapping[int, Array] = {}


def descent_trace(
    run: Run,
    steps: Steps,
    objective: Objective,
    least_cost: float | None = None,
    right_moves: Mapping[int, Array] = NO_MOVES,
) -> Trace:
    """Return the trace of these steps. `right_moves` corrects each step that was proved wrong, by its index."""
    frames = [Frame(0, steps.before[0])] if steps.numbers[0] == 1 else []
    for index in range(len(steps.moves)):
        frame = _frame(steps, index)
        if index in right_moves:
            right = {} if steps.is_gradient else dict(enumerate(steps.before[index] + right_moves[index]))
            errors = np.abs(steps.moves[index] - right_moves[index])
            lines = _lines(steps, index, errors > 1e-3 * errors.max()) or frame.lines
            fault = _fault(steps, steps.moves[index], right_moves[index])
            frame = replace(frame, lines=lines, right=right, fault=[fault])
        if index == min(right_moves, default=None) and frame.number != index + 1:
            frame = replace(frame, note=message("trace-unjudged"))
        frames.append(frame)
    if run.results and run.flat_results.shape == steps.before[0].shape:
        frames.append(Frame(None, run.flat_results))
    variables = [Traced(name=name, size=block.stop - block.start) for name, block in steps.blocks.items()]
    last = np.concatenate([holder.last_in_loop for holder in steps.holders.values()])
    has_every_step = steps.numbers[-1] == len(steps.numbers) and np.allclose(np.abs(steps.after[-1]), np.abs(last))
    cost = partial(objective.cost, run.case)
    return Trace(run.case, variables, frames, message("trace-objective"), cost, least_cost, has_gaps=not has_every_step)


def _frame(steps: Steps, index: int) -> Frame:
    before, after = steps.before[index], steps.after[index]
    changed = {int(place): before[place] for place in np.flatnonzero(before != after)}
    return Frame(int(steps.numbers[index]), after, _lines(steps, index, before != after), changed)


def _lines(steps: Steps, index: int, entries: NDArray[np.bool_]) -> list[int]:
    """Return the lines with which a step changed the results that have any of these entries."""
    entries = entries & (steps.before[index] != steps.after[index])
    chosen = [entries[block].any() for block in steps.blocks.values()]
    return [] if steps.lines is None else sorted(steps.lines[index][chosen].tolist())


def _fault(steps: Steps, found: Array, right: Array) -> Message:
    """Compare a move with the right one, in the entry where they differ most."""
    entry = int(np.abs(found - right).argmax())
    what, sign = ("gradient", -1) if steps.is_gradient else ("move", 1)
    values = {"found": sign * found[entry], "right": sign * right[entry]}
    return message(f"trace-wrong-{what}", name=steps.name_of(entry), **values)
