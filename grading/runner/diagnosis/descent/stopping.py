"""Say why right steps do not reach the minimum."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from grading.reports import message
from grading.reports.report import PROGRESS, Message
from grading.runner.diagnosis.audit import Audit, Finding
from grading.runner.diagnosis.descent.faults import Reading
from grading.runner.diagnosis.descent.objectives import Array
from grading.runner.diagnosis.descent.paths import Holder, Sizes, Steps, path_of
from grading.runner.diagnosis.descent.traces import descent_trace
from grading.runner.diagnosis.descent.wrong_steps import rate_lines, update_lines
from grading.runner.diagnosis.runs import Run
from grading.runner.execution.failures import Picture
from grading.runner.judges.checks import Case

WHOLE_RUN = 10**7  # writes
LONG_RUN = 60_000
LEAST_GAP = 0.25  # of the last point, as a share of the result's: with less, the fault comes after the loop
MAX_DRAWN = 300  # steps
NOTABLE_GAIN = 0.05  # of what is left to gain


def stop_findings(audit: Audit, reading: Reading, case: Case, sizes: Sizes) -> Iterator[Finding]:
    """Follow a failing case to its end, and yield a finding if the loop itself ends short of the minimum."""
    run = audit.record(case, WHOLE_RUN)
    holders = _same_holders(reading, run, sizes)
    steps = path_of(holders, sizes) if holders else None
    if steps is None or not (gap := run.failure and run.failure.shortfall):
        return
    objective = reading.fit.objective
    widest = holders[steps.widest].variable
    loop = run.loops.get(next(state.loop for state in widest.states[1:] if state.loop))
    last = np.concatenate([holder.last_in_loop for holder in holders.values()])
    returned = run.flat_results
    last_cost, returned_cost = objective.cost(case, np.array([last, returned]))
    least = returned_cost / (1 + gap)
    if loop is None or not last_cost / least - 1 >= LEAST_GAP * gap:
        return

    costs = objective.cost(case, steps.before)
    rates = rate_lines(steps, audit)
    moving = [*rates, *update_lines(steps, audit)]
    values = {"loop": loop.line, "passes": loop.passes, "percent": 100 * gap}
    details = []
    if last_cost > costs[0] and len(costs) > 1:
        text, lines, wider = message("descent-diverges", **values), rates or moving, moving
    elif loop.ended_by == "test" or (loop.ended_by == "condition" and not loop.has_limit):
        text = message(
            "descent-ends-early" if loop.passes > 1 else "descent-ends-at-once", line=loop.end_line, **values
        )
        lines, wider = run.stopping_lines(loop), [*loop.rule, *audit.constant_lines(loop.rule)]
    else:
        text = message("descent-runs-out", **values)
        details = [_progress(reading, costs - least)]
        limits = [loop.line, *audit.constant_lines([loop.line])]
        lines, wider = limits if details[0].id == "descent-still-gaining" else rates or limits, limits + moving
    picture = progress_picture(steps, costs, least)
    trace = partial(descent_trace, run, steps, objective, least)
    yield Finding("stop", text, lines, details, case=case, picture=picture, computed_on=wider, trace=trace)


def progress_picture(steps: Steps, costs: Array, least: float) -> Picture:
    drawn = np.s_[:: len(costs) // MAX_DRAWN * 2 + 1]  # an odd stride, which does not hide a zigzag
    return Picture(PROGRESS, numbers=steps.numbers[drawn] - 1, costs=costs[drawn], least=least)


def _same_holders(reading: Reading, run: Run, sizes: Sizes) -> dict[str, Holder]:
    """Return the variables of another run that held the parameters in the one that was read, or none."""
    holders = {}
    for name, holder in reading.fit.steps.holders.items():
        known = holder.variable
        same = (
            each for each in run.variables if (each.name, each.states[0].line) == (known.name, known.states[0].line)
        )
        variable = next(same, None)
        part = holder.part if holder.part == slice(None) else _resized(holder.part, sizes[name])
        if variable is None or variable.last[part].size != sizes[name]:
            return {}
        holders[name] = replace(holder, variable=variable, part=part)
    return holders


def _resized(part: slice, size: int) -> slice:
    return slice(size) if part.start == 0 else slice(-size, None)


def _progress(reading: Reading, gaps: Array) -> Message:
    """Describe the later half of the recorded steps, by how far each was above the minimum."""
    rates = reading.fit.rates
    is_fixed = len(rates) > 1 and np.allclose(rates, rates[0], rtol=1e-3, atol=0)
    half = len(gaps) // 2
    is_gaining = half < 10 or gaps[half:].mean() < (1 - NOTABLE_GAIN) * gaps[half // 2 : half].mean()
    rises = int((np.diff(gaps[half:]) > 0).sum())
    if not is_gaining and rises > half / 5:
        return message("descent-circles" if is_fixed else "descent-jumps", rises=rises, steps=len(gaps) - half - 1)
    is_shrinking = rates[-1] < rates[0] / 2
    return message("descent-shrinks" if is_shrinking and not is_gaining else "descent-still-gaining")


def endless_findings(audit: Audit, cases: list[Case]) -> Iterator[Finding]:
    """Yield a finding if a loop with no limit ends on none of these tiny cases."""
    runs = [audit.record(case, LONG_RUN) for case in cases]
    for line, loop in runs[0].loops.items():
        same = [run.loops.get(line) for run in runs if run.was_cut_short]
        is_running = len(same) == len(runs) and all(each and not each.ended_by and each.passes > 1000 for each in same)
        if is_running and not loop.has_limit and not loop.is_endless:
            text = message("descent-never-ends", loop=line, passes=loop.passes)
            yield Finding("loop", text, loop.ending, computed_on=loop.rule)
