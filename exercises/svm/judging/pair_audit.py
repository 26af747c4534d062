"""Audit a dual solver that moves pairs of multipliers: its start, its steps, and how its loop ends."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import takewhile

import numpy as np

from grading.api import Audit, Case, Finding, Trace, message

from .dual import DualAnswer
from .pair_runs import PairRun, follow
from .pair_traces import trace_of
from .resting import resting_findings
from .step_evidence import Fault, blocking_lines
from .step_faults import find_fault
from .step_findings import with_step_left, wrong_step

SMALLEST_RUNS = 5
FREEST_RUNS = 6
OTHER_RUNS = 4
LEAST_LOSS = 0.2  # of the optimum
SEVERAL = 2  # instances, since one proves nothing
SMALL_WRITES = 12_000
FULL_SIZE_WRITES = 400_000
LEAST_IDLE_PASSES = 50
LEAST_STUCK_PASSES = 2000
MAX_STATES = 1000
LATEST_PASSES = 5
SLOW_PASSES = 20  # for each step


class PairAudit:
    def __init__(self, audit: Audit) -> None:
        self._audit = audit
        self._is_late = "out-of-time" in audit.failed.values()
        self._followed: dict[Case, PairRun | None] = {}

    def findings(self) -> Iterator[Finding]:
        """Yield what the runs prove, the most basic fault first. A method that is not followed yields nothing."""
        if len(self._small) < SEVERAL:
            return
        yield from self._whole_numbers()
        if not all(run.is_pairwise for run in self._small):
            yield from self._moves_away()
            yield from resting_findings(self._small, SEVERAL)
            return
        yield from self._bad_start()
        yield from self._stuck_inside()
        yield from self._never_moves()
        if any(run.steps for run in self._small):
            yield from self._wrong_step(self._small, least=SEVERAL)
            yield from self._idle_loop(self._small, least=SEVERAL)
            yield from self._early_stop(self._small, least=SEVERAL)
            yield from self._on_full_size()

    @cached_property
    def _small(self) -> list[PairRun]:
        """The runs on small cases. A method that does not move pairs is given only a few."""
        cases = self._audit.small_cases
        # A step that ends on a bound shows little, so most cases are those with the most free multipliers.
        freest = sorted(cases, key=lambda case: (case._dual.solution.free.sum(), case._dual.C), reverse=True)
        chosen = sorted(dict.fromkeys(cases[:SMALLEST_RUNS] + freest[:FREEST_RUNS]), key=cases.index)
        runs = []
        for number, case in enumerate(chosen):
            if run := self._follow(case, SMALL_WRITES):
                runs.append(run)
            if (number and not runs) or (len(runs) >= OTHER_RUNS and not all(run.is_pairwise for run in runs)):
                break
        return runs

    def _follow(self, case: Case, max_writes: int) -> PairRun | None:
        self._followed[case] = follow(self._audit.record(case, max_writes), case._dual)
        return self._followed[case]

    def trace(self, case: Case | None = None) -> Trace | None:
        """Return the trace of the run on a case or else on one that fails, with no step said to be wrong."""
        if case:
            run = self._followed.get(case) or follow(self._audit.record(case), case._dual)
        else:
            fresh = (self._follow(case, SMALL_WRITES) for case in self._audit.small_cases[:SMALLEST_RUNS])
            runs = filter(None, self._followed.values()) if self._followed else takewhile(bool, fresh)
            run = next((run for run in runs if run and run.steps and run.is_failure), None)
        return trace_of(run) if run else None

    def _on_full_size(self) -> Iterator[Finding]:
        """Audit a failing case, for a fault that small ones do not show, such as a limit on the passes."""
        failing = (case for check in ("optimal", "feasible", "bias") for case in self._audit.failing_cases(check))
        for case in list(dict.fromkeys(failing))[:2]:
            run = self._follow(case, FULL_SIZE_WRITES)
            if run and run.steps and run.is_pairwise:
                yield from self._wrong_step([*self._small, run], least=1) if run.wrong_steps else ()
                yield from self._idle_loop([run], least=1)
                yield from self._early_stop([run], least=1)
                yield from self._slow_search(run)

    def _whole_numbers(self) -> Iterator[Finding]:
        failed = [run for run in self._small if run.variables[0].is_integer and not run.ends_well]
        if len(failed) >= SEVERAL:
            yield Finding("step", message("step-whole-numbers"), [failed[0].start.line])

    def _stuck_inside(self) -> Iterator[Finding]:
        """Find an inner loop, such as the search for a partner, that does not end on a few rows."""
        unended = [[loop for loop in run.run.loops.values() if not loop.ended_by] for run in self._small]
        stuck = [loops[-1] for loops in unended if len(loops) > 1 and loops[-1].passes >= LEAST_STUCK_PASSES]
        if self._is_late and len(stuck) >= SEVERAL and not any(run.steps for run in self._small):
            text = message("loop-inner", loop=stuck[0].line, passes=stuck[0].passes)
            yield Finding("loop", text, stuck[0].ending, computed_on=stuck[0].rule)

    def _never_moves(self) -> Iterator[Finding]:
        runs = self._small
        first = runs[0]
        loops = list(first.run.loops.values())
        is_still = all(not run.steps and np.ptp([run.start.value, run.end.alpha]) < 1e-8 for run in runs)
        raised_in_loop = not first.run.was_cut_short and not all(loop.ended_by for loop in loops)
        is_endless = self._is_late and any(loop.is_endless for loop in loops)
        if not (is_still and loops and first.writing_lines) or raised_in_loop or is_endless:
            return
        if all(_ends_at_once(run) for run in runs):
            text = message("stop-at-once", line=loops[0].end_line)
            finding = Finding("stop", text, first.run.stopping_lines(loops[0]), computed_on=loops[0].rule)
        elif blocking := blocking_lines(runs):
            # A test after the write only finds that nothing moved, and the reason is in what was written.
            written = first.loop_lines(2, only_constant=True) + first.writing_lines
            lines = blocking[:3] + (written if blocking[0] > first.writing_lines[0] else blocking[3:])
            details = [message("step-blocked", line=blocking[0])]
            finding = Finding("step", message("step-none", count=len(runs)), blocking[:3], details, computed_on=lines)
        else:
            lines = first.writing_lines + first.loop_lines(4, only_constant=True)
            finding = Finding("step", message("step-none", count=len(runs)), first.writing_lines, computed_on=lines)
        yield with_step_left(finding, first)

    def _moves_away(self) -> Iterator[Finding]:
        """Find that a method of any kind ends with feasible multipliers far worse than some that it had before."""
        losses = []
        for run in self._small:
            last_of_pass = {state.iteration: state for state in run.states[:MAX_STATES]}.values()
            answers = [(DualAnswer(run.dual, state.value, 0), state) for state in last_of_pass]
            feasible = [(answer.objective, state) for answer, state in answers if answer.is_feasible]
            latest = [answer for answer, _ in answers[-LATEST_PASSES:-1]]
            best, state = max(feasible, key=lambda entry: entry[0], default=(-np.inf, run.start))
            margin = LEAST_LOSS * run.dual.solution.objective
            worst = min((answer.objective for answer in latest if answer.is_feasible), default=np.inf)
            if worst < best - margin and not run.ends_well and state.iteration < answers[-2][1].iteration:
                losses.append((run, best, state.iteration, worst))
        if len(losses) >= SEVERAL:
            run, best, number, last = losses[0]
            write, maximum = run.states[1], run.dual.solution.objective
            text = message("step-moves-away", loop=write.loop, number=number, best=best, last=last, maximum=maximum)
            yield Finding("step", text, [run.update_line], case=run.run.case, computed_on=run.loop_lines(2))

    def _bad_start(self) -> Iterator[Finding]:
        starts = [(run, DualAnswer(run.dual, run.start.value, 0)) for run in self._small]
        bad = [(run, start) for run, start in starts if not start.is_balanced() and not run.end.is_balanced()]
        # Without steps, a start that is not a constant may be a library's answer.
        bad = [(run, start) for run, start in bad if run.run.loops and (run.steps or np.ptp(start.alpha) == 0)]
        if len(bad) >= SEVERAL and all(step.keeps_balance for run, _ in bad for step in run.steps):
            run, start = bad[0]
            text = message("step-bad-start", line=run.start.line, found=start.balance)
            trace = partial(trace_of, run, wrong_start=message("trace-bad-start", found=start.balance))
            yield Finding("step", text, [run.start.line], case=run.run.case, trace=trace)

    def _wrong_step(self, runs: list[PairRun], least: int) -> Iterator[Finding]:
        """Accuse the steps if they do harm, or if a known slip gives them and more of them would not help."""
        wrong = [run for run in runs if run.wrong_steps]
        failed = [run for run in wrong if not run.ends_well]
        harmed = [run for run in wrong if any(step.is_harmful for step in run.wrong_steps)]
        is_harmful = len([run for run in harmed if not run.ends_well]) >= least or len(harmed) > max(len(runs) / 2, 1)
        if not is_harmful and len(failed) < least:
            return
        fault = find_fault(wrong)
        sizes = [len(step.changed) for run in wrong for step in run.steps]
        moves_singly = sizes.count(1) > 0.75 * len(sizes)  # as coordinate ascent does
        if fault is None and (moves_singly or not is_harmful):
            return
        if is_harmful or not self._audit.limiting_lines:
            evidence = [(run, step) for run in harmed for step in run.wrong_steps if step.is_harmful]
            yield wrong_step(fault or Fault(message("step-unexplained"), evidence), len(wrong), len(runs))

    def _idle_loop(self, runs: list[PairRun], least: int) -> Iterator[Finding]:
        """Find a loop that goes on long after its last step: for ever, or while there is still much to gain."""
        idle = []
        for run in runs:
            last = run.steps[-1].writes[0].iteration if run.steps else 0
            loop = run.loop
            if loop is None or not np.allclose(run.steps[-1].after, run.end.alpha, atol=run.steps[-1].scale / 100):
                continue
            is_long = loop.passes >= LEAST_IDLE_PASSES + 4 * last
            is_stuck = loop.period and is_long and loop.ended_by in ("count", "") and not run.ends_well
            is_unending = self._is_late and run.run.was_cut_short and (loop.is_endless or is_long)
            if (is_stuck or is_unending) and not run.wrong_steps:
                idle.append((run, loop, last))
        if len(idle) >= least:
            run, loop, last = idle[0]
            if not loop.period and not self._audit.record(run.run.case, FULL_SIZE_WRITES).was_cut_short:
                return  # it is only slow
            name = "loop-finished" if run.ends_well else "loop-stuck"
            details = [message("loop-repeats")] if loop.period else []
            inner = [other for other in run.run.loops.values() if other.is_endless]
            lines = [line for other in (*inner, loop) for line in (other.line, *other.rule)]
            text = message(name, loop=loop.line, number=last)
            stuck = [*inner, loop][0]
            cited = [*stuck.ending, *[line for line in stuck.rule if line > stuck.line][-2:]]  # what feeds its test
            yield Finding("loop", text, cited, details, case=run.run.case, computed_on=lines)

    def _slow_search(self, run: PairRun) -> Iterator[Finding]:
        """Find that a run which is out of time takes right steps, and spends its passes in looking for them."""
        busiest = max(run.run.loops.values(), key=lambda loop: loop.all_passes)
        steps = run.variables[0].changes // 2
        is_right = not any(each.wrong_steps for each in (*self._small, run))
        if self._is_late and run.run.was_cut_short and is_right and busiest.all_passes >= SLOW_PASSES * steps > 0:
            text = message("loop-slow", loop=busiest.line, passes=busiest.all_passes, count=steps)
            yield Finding("loop", text, [busiest.line], case=run.run.case)

    def _early_stop(self, runs: list[PairRun], least: int) -> Iterator[Finding]:
        has_harm = any(step.is_harmful for run in self._small for step in run.wrong_steps)
        # Stopping early breaks no constraint, and raises no error.
        if has_harm or any(run.wrong_steps for run in runs) or "feasible" in self._audit.failed:
            return
        ended = [(run, run.loop) for run in runs if run.loop and run.loop.ended_by and run.end.is_feasible]
        # On a failing case a smaller gap counts too: it can leave b too far off.
        early = [(run, loop) for run, loop in ended if not run.ends_well or (least == 1 and run.end.violation > 0.1)]
        if len(early) < least:
            return
        run, loop = early[0]
        name = "stop-ran-out" if loop.ended_by == "count" else "stop-by-rule"
        percent = 100 * (1 - run.end.objective / run.dual.solution.objective)
        text = message(name, count=len(run.steps), line=loop.end_line, passes=loop.passes, percent=percent)
        details = [message("stop-count-advice" if loop.ended_by == "count" else "stop-rule-advice")]
        columns = [getattr(run.run.case, "X", np.empty((0, 0))).shape[1] for run in runs]
        if all(not run.end.alpha[width:].any() for run, width in zip(runs, columns, strict=True)):
            details = [message("stop-first-rows", columns=columns[0], rows=runs[0].dual.rows)]
        lines = [line for _, other in early for line in other.rule]
        if self._audit.is_limited_by(lines):
            details = [message("mistake:not-converged")]
        yield with_step_left(Finding("stop", text, run.run.stopping_lines(loop), details, computed_on=lines), run)


def _ends_at_once(run: PairRun) -> bool:
    """Whether a test ended the only loop that ran, in its first pass or before it."""
    return [(loop.passes, loop.ended_by) for loop in run.run.loops.values()] in ([(0, "condition")], [(1, "test")])
