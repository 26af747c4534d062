"""Judge a minimiser by the cost along its run alone, which needs no model of its steps."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from grading.reports import message
from grading.runner.diagnosis.audit import Audit, Finding
from grading.runner.diagnosis.descent.objectives import Array, Objective
from grading.runner.diagnosis.descent.paths import Sizes, Steps, assignments, path_of
from grading.runner.diagnosis.descent.stopping import LEAST_GAP, WHOLE_RUN, progress_picture
from grading.runner.diagnosis.descent.traces import descent_trace
from grading.runner.diagnosis.descent.wrong_steps import step_lines, update_lines
from grading.runner.diagnosis.runs import Run
from grading.runner.judges.checks import Case

LEAST_STEPS = 4
NO_GAIN = 0.02  # of what is left to gain
BLOWN_UP = 10  # times the starting cost


def rising_findings(audit: Audit, objective: Objective, runs: list[Run], sizes: Sizes) -> Iterator[Finding]:
    """Yield a finding if every one of these runs ends at a far higher cost than it began."""
    rises = []
    for run in runs:
        steps = next(_paths(run, sizes, audit), None)
        if steps is None:
            return
        costs = objective.cost(run.case, np.vstack([steps.before, steps.before[-1] + steps.moves[-1]]))
        if not costs[-1] > BLOWN_UP * costs[0]:
            return
        rises.append((steps, costs))
    steps, costs = rises[0]
    number = int(np.argmax(costs > costs[0]))
    text = message("descent-rises", number=number, before=costs[number - 1], after=costs[number], last=costs[-1])
    trace = partial(descent_trace, runs[0], steps, objective)
    lines = update_lines(steps, audit)
    yield Finding("step", text, lines, case=runs[0].case, computed_on=step_lines(steps, audit), trace=trace)


def progress_findings(
    audit: Audit, objective: Objective, case: Case, sizes: Sizes, *, has_right_gradient: bool
) -> Iterator[Finding]:
    """Yield a finding if a failing case's result is lost after the loop, or if the loop's later half gains nothing."""
    run = audit.record(case, WHOLE_RUN)
    if not (gap := run.failure and run.failure.shortfall) or not run.results:
        return
    returned = run.flat_results
    (found,) = objective.cost(case, returned[None])
    least = found / (1 + gap)
    for steps in _paths(run, sizes, audit):
        last = np.concatenate([holder.last_in_loop for holder in steps.holders.values()])
        (reached,) = objective.cost(case, last[None])
        changed = [name for name, block in steps.blocks.items() if not np.allclose(last[block], returned[block])]
        costs = objective.cost(case, steps.before)
        earlier = costs[: steps.holders[steps.widest].variable.changes // 2]
        trace = partial(descent_trace, run, steps, objective, least)
        # A loop that works in other units, such as standardised ones, may seem near the optimum by chance.
        if reached - least < LEAST_GAP * (found - least) and not audit.limiting_lines:
            is_intercept = sizes[steps.widest] > 1 and steps.widest not in changed
            text = message("descent-lost-after-loop", names=", ".join(changed), reached=reached, found=found)
            lines = [_last_line(run, name) for name in changed]
            yield Finding("bias" if is_intercept else "step", text, lines, trace=trace)
        elif not changed and _gains_nothing(earlier - least, found - least) and not audit.limiting_lines:
            number = int(earlier.argmin())
            yield Finding(
                "stop" if has_right_gradient else "step",
                message("descent-gains-nothing", number=number, best=earlier[number], found=found, percent=100 * gap),
                update_lines(steps, audit),
                [message("descent-check-length" if has_right_gradient else "descent-check-gradient")],
                case=case,
                picture=progress_picture(steps, costs, least),
                computed_on=step_lines(steps, audit),
                trace=trace,
            )


def _paths(run: Run, sizes: Sizes, audit: Audit) -> Iterator[Steps]:
    return filter(None, (path_of(holders, sizes) for holders in assignments(run, sizes, audit.program)))


def _gains_nothing(earlier_gaps: Array, last_gap: float) -> bool:
    """Whether the end is hardly nearer the minimum than the later half of these earlier points."""
    later = earlier_gaps[len(earlier_gaps) // 2 :]
    return len(earlier_gaps) >= LEAST_STEPS and bool(last_gap >= (1 - NO_GAIN) * later.mean())


def _last_line(run: Run, result: str) -> int:
    """Return the line that gave a result its value."""
    written = (variable.states[-1].line for variable in run.sources(result))
    return next(written, None) or next(iter(run.lines_of(result)), 0)
