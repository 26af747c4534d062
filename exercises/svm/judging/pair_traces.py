"""Describe a dual solver's run for the slider, and word what is wrong with single steps."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from grading.api import Frame, Message, Trace, Traced, message
from reference_impl.arrays import Vector

from .dual import DualAnswer
from .pair_runs import PairRun
from .pair_steps import Step
from .step_plots import dual_plot


def trace_of(run: PairRun, wrong: Collection[Step] = (), wrong_start: Message | None = None) -> Trace:
    """Return the run's trace. Only the steps in `wrong` are said to be so."""
    dual, results = run.dual, run.run.results
    frames = [Frame(0, run.start.value, [run.start.line], fault=[wrong_start] if wrong_start else [])]
    has_gaps = run.run.was_cut_short or not all(variable.is_complete for variable in run.variables)
    if run.is_pairwise:
        frames += _pair_steps(run, wrong)
    else:  # the recording may have ended in the middle of a pass
        frames += list(_passes(run))[: -1 if has_gaps else None]
    if results:
        returned = np.concatenate([results[name] for name in ("alpha", "alpha_star") if name in results])
        frames.append(Frame(None, returned, note=message("trace-returned-bias", b=results["b"] + 0.0)))
    high = None if dual.is_hard else dual.C
    names = ["α"] if dual.epsilon is None else ["α", "α*"]
    return Trace(
        run.run.case,
        [Traced(name=name, size=dual.rows, low=0, high=high, high_name="C") for name in names],
        frames,
        message("trace-dual-objective"),
        lambda rows: [DualAnswer(dual, alpha, 0).objective for alpha in rows],
        best=dual.solution.objective,
        plot=dual_plot(run.run.case, partial(_answer, run)),
        has_gaps=has_gaps,
    )


def _pair_steps(run: PairRun, wrong: Collection[Step]) -> Iterator[Frame]:
    accused = set(map(id, wrong))
    for number, step in enumerate(run.steps, 1):
        write = step.writes[-1]
        frame = Frame(
            number,
            step.after,
            [write.line for write in step.writes],
            {k: step.before[k] for k in step.changed},
            is_right=step.is_right and step.began_in_box,
            note=message("trace-pass", number=write.iteration, loop=write.loop),
        )
        yield _accused(frame, step) if id(step) in accused else frame


def _passes(run: PairRun) -> Iterator[Frame]:
    """Yield the multipliers at the end of each pass that changed them, for a method whose steps are not judged."""
    before = run.start.value
    ends = {(state.loop, state.iteration): state for state in run.states[1:] if state.loop}
    for number, state in enumerate(ends.values(), 1):
        changed = {int(k): before[k] for k in np.flatnonzero(state.value != before)}
        note = message("trace-pass", number=state.iteration, loop=state.loop)
        yield Frame(number, state.value, [state.line], changed, note=note)
        before = state.value


def _accused(frame: Frame, step: Step) -> Frame:
    fault = [_effect(step)]
    if step.pair is None:
        alone = [message("trace-alone", name=step.dual.name_of(step.changed[0]))] if len(step.changed) == 1 else []
        return replace(frame, fault=alone + fault)
    first, second = map(step.dual.name_of, step.changed)
    one, other = _tidy(step.pair.moved(step.pair.best_move))
    fault.append(message("trace-right-pair", first=first, one=one, second=second, other=other))
    right = dict(zip(step.changed, (one, other), strict=True))
    # A line that only gave its multiplier the right value has no part in the fault.
    missed = [k for k in right if abs(step.after[k] - right[k]) > step.tolerance]
    earlier = [step.before, *(write.value for write in step.writes)]
    lines = [write.line for write, old in zip(step.writes, earlier, strict=False) if (write.value != old)[missed].any()]
    return replace(frame, lines=lines or frame.lines, fault=fault, right=right)


def _effect(step: Step) -> Message:
    before, after = (DualAnswer(step.dual, alpha, 0) for alpha in (step.before, step.after))
    if not step.keeps_balance:
        was, now = _tidy(np.array([before.balance, after.balance]))
        return message("trace-unbalanced", before=was, after=now)
    if not step.keeps_box:
        nearest = step.after.clip(0, step.dual.C)
        k = max(step.changed, key=lambda k: abs(step.after[k] - nearest[k]))
        return message("trace-outside", name=step.dual.name_of(k), found=step.after[k], bound=nearest[k])
    if step.is_harmful:
        return message("trace-lowers", loss=-step.gain)
    return message("trace-misses")


def _tidy(values: Vector) -> list[float]:
    return list(np.round(values, 9) + 0.0)


def _answer(run: PairRun, frame: Frame) -> DualAnswer:
    """Return a frame's multipliers with the b that was returned or, before that, the middle of the KKT bounds on b."""
    if frame.number is None:
        return DualAnswer(run.dual, frame.values, run.run.results["b"])
    answer = DualAnswer(run.dual, frame.values, 0)
    bounds = answer.bias_bounds(answer.can_grow, answer.can_shrink)
    return DualAnswer(
        run.dual, frame.values, float(np.mean(bounds if np.isfinite(bounds).all() else answer.best_biases))
    )
