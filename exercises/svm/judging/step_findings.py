"""Word a pair step as a finding, with its table and its picture."""

from dataclasses import replace
from functools import partial

import numpy as np

from grading.api import Finding, Picture, message

from .pair_runs import PairRun
from .pair_steps import Pair, Step, best_pair
from .pair_traces import trace_of
from .step_evidence import Fault, partner_of, value_lines


def wrong_step(fault: Fault, wrong: int, tried: int) -> Finding:
    """Return the finding for a fault that `wrong` of `tried` runs showed."""
    run, step = next(((run, step) for run, step in fault.evidence if step.pair), fault.evidence[0])
    write = step.writes[-1]
    details = [message(_effect(step), number=write.iteration, loop=write.loop)]
    details.append(message("step-how-often", wrong=wrong, tried=tried))
    if fault.is_other_problem:
        return Finding("problem", fault.message, fault.lines, case=run.run.case, computed_on=fault.computed_on)
    written = value_lines(run, step)[-1:] + [write.line for write in step.writes]
    wider = fault.computed_on + step.lines + value_lines(run, step)
    finding = Finding("step", fault.message, fault.lines or written, details, case=run.run.case, computed_on=wider)
    # A right method may take inexact steps, so without a slip that explains them only the harmful ones are wrong.
    accused = [one for one in run.wrong_steps if one.is_harmful or fault.message.id != "step-unexplained"]
    finding = replace(finding, trace=partial(trace_of, run, accused))
    pair = partner_of(step) if len(step.changed) == 1 else step.pair
    return _illustrated(finding, pair, step) if pair else finding


def with_step_left(finding: Finding, run: PairRun) -> Finding:
    """Return the finding with a step that the run could still have taken."""
    pair = best_pair(run.end)
    left = message("step-left", first=run.dual.name_of(pair.i), second=run.dual.name_of(pair.j), gain=pair.gain)
    return _illustrated(replace(finding, details=[left, *finding.details], case=run.run.case), pair, None)


def _effect(step: Step) -> str:
    if not step.keeps_balance:
        return "step-unbalanced"
    if not step.keeps_box:
        return "step-outside"
    return "step-lowers" if step.gain < 0 else "step-misses"


def _illustrated(finding: Finding, pair: Pair, step: Step | None) -> Finding:
    both = [pair.i, pair.j]
    names = [pair.dual.name_of(k) for k in both]
    columns = {"before": pair.alpha[both], "right": pair.moved(pair.best_move)}
    if step:
        columns["your-step"] = step.after[both]
    points = np.round(list(columns.values()), 6) + 0.0
    reach = 1.3 * np.abs(points).max()  # a hard margin's segment has no end
    ends = [pair.moved(np.sign(limit) * reach if np.isinf(limit) else limit) for limit in pair.limits]
    return replace(
        finding,
        headings=[message("label-multiplier"), *(message(f"label-{column}") for column in columns)],
        rows=[[message("label-name", name=name), *row] for name, row in zip(names, points.T.tolist(), strict=True)],
        picture=Picture("pair_step", first=names[0], second=names[1], points=points, ends=ends, ceiling=pair.dual.C),
    )
