"""The audit of a minimiser: read several runs, and say only what they agree on."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grading.reports import message
from grading.runner.diagnosis.audit import Audit, Finding
from grading.runner.diagnosis.descent.drivers import driving_gradients
from grading.runner.diagnosis.descent.faults import DOUBT, FROZEN, SETTLED_SHARE, WEIGHT, Fault, Reading, best_reading
from grading.runner.diagnosis.descent.objectives import Objective
from grading.runner.diagnosis.descent.optimisers import OTHER_COST, function_lines, read_cost
from grading.runner.diagnosis.descent.paths import Sizes, candidate_paths, idle_updates
from grading.runner.diagnosis.descent.progress import progress_findings, rising_findings
from grading.runner.diagnosis.descent.stopping import WHOLE_RUN, endless_findings, stop_findings
from grading.runner.diagnosis.descent.traces import descent_trace
from grading.runner.diagnosis.descent.wrong_steps import (
    blamed_lines,
    fault_lines,
    fault_message,
    step_finding,
)
from grading.runner.diagnosis.problems import cited_lines
from grading.runner.diagnosis.runs import Run
from grading.runner.diagnosis.slicing import lines_of
from grading.runner.diagnosis.traces import Plot, Trace, Tracer
from grading.runner.judges.checks import Case, CaseGenerator, generate_cases

TINY_WRITES = 4000
LARGE_WRITES = 12_000
TINY_STEPS = 900
LARGE_STEPS = 80
SEED = 0  # the instances are shown, and the same for everyone


@dataclass(frozen=True, eq=False)
class Descent:
    """An `audit` for a check that judges a result by its cost.

    `sizes(case)` gives each result's number of entries, in order. `objectives` are the right ones and then any wrong
    ones. `cases(rng)` yields two instances of up to eight rows, and then two of full size. `weights(case)` gives, by
    mistake, the factors by which it would multiply the penalty. `suggested(run)` gives more wrong objectives, from
    the variables of a run. `stall` is a message for a stalled library optimiser. `plot(case)` is what the
    slider draws of each step.
    """

    sizes: Callable[[Case], Sizes]
    objectives: Sequence[Objective]
    cases: CaseGenerator[Case]
    weights: Callable[[Case], Mapping[str, Sequence[float]]] = lambda _case: {}
    suggested: Callable[[Run], Iterable[Objective]] = lambda _run: ()
    stall: str = "optimiser-stalls-advice"
    max_steps: tuple[int, int] = (TINY_STEPS, LARGE_STEPS)  # that are read, on a tiny and on a full-size instance
    judges_by_cost: bool = True  # where no model of the steps finds a fault; off if more exact findings follow
    plot: Callable[[Case], Plot | None] = lambda _case: None

    def __call__(self, audit: Audit) -> Iterator[Finding]:
        for finding in self._findings(audit):
            yield replace(finding, trace=partial(self._with_plot, finding.trace)) if finding.trace else finding

    def _with_plot(self, tracer: Tracer) -> Trace | None:
        trace = tracer()
        return trace and replace(trace, plot=self.plot(trace.case))

    def _offer_trace(self, audit: Audit, readings: list[Reading]) -> None:
        """Offer the first of these runs on tiny instances that fails."""
        for reading in readings:
            if (run := audit.record(reading.case, TINY_WRITES)).failure:
                tracer = partial(descent_trace, run, reading.fit.steps, self._right(reading))
                audit.offer_trace(partial(self._with_plot, tracer))

    def _findings(self, audit: Audit) -> Iterator[Finding]:
        cases = generate_cases(self.cases, SEED)
        tiny, large = cases[:2], cases[2:]
        if audit.record(tiny[0], TINY_WRITES).evaluations:
            yield from self._audit_optimiser(audit, cases[:3])
        else:
            yield from self._audit_standstill(audit, tiny)
            when_tiny = self._read(audit, tiny, [], is_tiny=True)
            self._offer_trace(audit, when_tiny)
            yield from self._audit_steps(audit, when_tiny, tiny, large)
            yield from self._audit_costs(audit, when_tiny, tiny)
        if audit.failure_id == "out-of-time":
            yield from endless_findings(audit, tiny)

    def _audit_standstill(self, audit: Audit, cases: list[Case]) -> Iterator[Finding]:
        sizes = self.sizes(cases[0])
        widest = max(sizes, key=sizes.__getitem__)
        runs = [audit.record(case, TINY_WRITES) for case in cases]
        whole = [[variable for variable in run.sources(widest) if variable.is_integer] for run in runs]
        if all(whole) and audit.shortfall and all(run.loops for run in runs):
            yield Finding("step", message("descent-whole-numbers", names=widest), [whole[0][0].states[0].line])
        updates = [idle_updates(run, widest, audit.program) for run in runs]
        if all(updates) and audit.shortfall:
            given = {name for update in updates[0] for name in update.writes}
            lines = lines_of(audit.program.sources(updates[0], given=given) & audit.program.reached_from(given))
            yield Finding("step", message("step-none", names=widest), lines)

    def _audit_costs(self, audit: Audit, when_tiny: list[Reading], tiny: list[Case]) -> Iterator[Finding]:
        if not self.judges_by_cost or audit.mistakes or audit.failure_id == "out-of-time":
            return
        if not when_tiny:
            runs = [audit.record(case, TINY_WRITES) for case in tiny]
            yield from rising_findings(audit, self.objectives[0], runs, self.sizes(tiny[0]))
        if audit.shortfall:
            case = audit.failing_cases()[0]
            is_right = len(when_tiny) == len(tiny) and not any(reading.faults for reading in when_tiny)
            yield from progress_findings(audit, self.objectives[0], case, self.sizes(case), has_right_gradient=is_right)

    def _audit_steps(
        self, audit: Audit, when_tiny: list[Reading], tiny: list[Case], large: list[Case]
    ) -> Iterator[Finding]:
        first = audit.record(tiny[0], TINY_WRITES)
        if not when_tiny and (first.results or first.was_cut_short):  # or else it may just need more rows
            return
        at_full_size = self._read(audit, large[:1], when_tiny)
        if at_full_size and all(reading.faults != at_full_size[0].faults for reading in when_tiny):
            at_full_size += self._read(audit, large[1:], at_full_size)
        readings = when_tiny + at_full_size

        if faults := _agreed_faults(when_tiny, at_full_size):
            shown = max(readings, key=lambda reading: len({*faults} & {*reading.faults}))
            wrong_steps = [fault for fault in faults if not _is_problem(fault, audit)]
            run = audit.record(shown.case, TINY_WRITES if shown.case in tiny else LARGE_WRITES)
            if not wrong_steps:
                weights = {each.case: each.fit.weight for each in at_full_size if Fault(WEIGHT) in each.faults}
                lines = fault_lines(shown, faults, self._right(shown), audit)
                finding = self._problem(faults, weights, blamed_lines(lines, shown, run, audit), audit)
                yield replace(finding, computed_on=lines)
            elif not (audit.own_mistakes and all(fault.id == FROZEN for fault in wrong_steps)):
                yield step_finding(shown, run, wrong_steps, self._right(shown), audit)
            return
        are_right = at_full_size and all(map(_is_right, at_full_size)) and sum(map(_is_right, readings)) > 1
        if are_right and not audit.own_mistakes:
            case = audit.failing_cases()[0]
            yield from stop_findings(audit, at_full_size[0], case, self.sizes(case))

    def _read(self, audit: Audit, cases: list[Case], earlier: list[Reading], *, is_tiny: bool = False) -> list[Reading]:
        """Return the readings of those cases that have one. In a tie, faults for which there is other evidence win."""
        readings: list[Reading] = []
        for case in cases:
            run = audit.record(case, TINY_WRITES if is_tiny else LARGE_WRITES)
            shown = {*audit.own_mistakes}.union(*(each.fit.objective.faults for each in (*earlier, *readings)))
            objectives = [*self.objectives, *self.suggested(run)]
            if earlier:
                objectives = [objective for objective in objectives if shown.issuperset(objective.faults)]
            objectives.sort(key=lambda objective: not (objective.faults and shown.issuperset(objective.faults)))
            paths = list(candidate_paths(run, self.sizes(case), audit.program, self.max_steps[0 if is_tiny else 1]))
            driving = (found for steps in paths[:2] if steps.is_wide for found in driving_gradients(run, steps))
            readings += filter(None, [best_reading(paths, objectives, case) or best_reading(driving, objectives, case)])
        return readings

    def _audit_optimiser(self, audit: Audit, cases: list[Case]) -> Iterator[Finding]:
        readings = {}
        for case in cases:
            run = audit.record(case, WHOLE_RUN)
            if reading := read_cost(run, self.sizes(case), [*self.objectives, *self.suggested(run)]):
                readings[case] = reading
        if len(readings) < 2 or len({reading.faults for reading in readings.values()}) > 1:
            return
        gradients = [reading.gradient.faults if reading.gradient else None for reading in readings.values()]
        commonest = max(gradients, key=gradients.count)
        cost = list(readings.values())[gradients.index(commonest)]

        if cost.faults == (Fault(OTHER_COST),) and audit.own_mistakes:
            return  # they say more
        if cost.faults:
            weights = {case: reading.weight for case, reading in readings.items()}
            yield self._problem(list(cost.faults), weights, function_lines(cost.evaluation, audit.program), audit)
        elif cost.gradient and cost.gradient_evaluation and commonest and gradients.count(commonest) > 1:
            wrong = (fault for fault in commonest if fault.id != DOUBT and not _is_problem(fault, audit))
            details = [fault_message(fault, cost.gradient.fit.steps) for fault in wrong]
            lines = function_lines(cost.gradient_evaluation, audit.program)
            yield Finding("step", message("optimiser-wrong-gradient"), lines, details)
        elif audit.shortfall and (not cost.gradient_evaluation or set(gradients) == {()}):
            line = cost.evaluation.line
            limits = audit.limiting_lines if audit.constant_lines([line]) else []
            text = message("optimiser-stalls", line=line, percent=100 * audit.shortfall)
            yield Finding("stop", text, [line, *limits], [message("more-effort-helps" if limits else self.stall)])

    def _right(self, reading: Reading) -> Objective:
        return self.objectives[0] if reading.fit.objective.faults else reading.fit.objective

    def _problem(self, faults: list[Fault], weights: dict[Case, float], lines: list[int], audit: Audit) -> Finding:
        """Return the finding that the code minimises another objective, which is named where the lesson knows it."""
        ids = [fault.id for fault in faults if fault.id != WEIGHT]
        if len(faults) == len(ids) == 1 and (mistake := audit.known_mistakes.get(ids[0])):
            concerned = cited_lines(audit, mistake.concerns)
            lines = [line for line in lines if line in concerned] or lines
        texts = [message(f"mistake:{name}" if name in audit.known_mistakes else name) for name in ids]
        if Fault(WEIGHT) in faults:
            named = next(self._mistakes_with(weights), None)
            texts.append(message(f"mistake:{named}") if named else message(WEIGHT, weight=[*weights.values()][-1]))
        return Finding("problem", texts[0], lines, texts[1:])

    def _mistakes_with(self, weights: dict[Case, float]) -> Iterator[str]:
        """Yield the mistakes that give the penalty these weights on all these cases."""
        for mistake in self.weights(next(iter(weights))):
            if all(np.isclose(self.weights(case)[mistake], abs(weights[case]), rtol=1e-3).any() for case in weights):
                yield mistake


def _agreed_faults(when_tiny: list[Reading], at_full_size: list[Reading]) -> list[Fault]:
    """Return the faults that at least two runs show. If some show at full size, the others are left out.

    One of those runs must be tiny, since only that is read whole. For the penalty's weight it must be of full size
    instead, since a batch may be larger than a tiny instance.
    """
    counts = Counter(fault for reading in (*when_tiny, *at_full_size) for fault in reading.faults if fault.id != DOUBT)
    in_tiny = {fault for reading in when_tiny or at_full_size for fault in reading.faults}
    in_large = {fault for reading in at_full_size for fault in reading.faults}
    faults = [fault for fault in counts if counts[fault] > 1 and fault in (in_large if fault.id == WEIGHT else in_tiny)]
    return [fault for fault in faults if fault in in_large] or faults


def _is_problem(fault: Fault, audit: Audit) -> bool:
    return fault.id == WEIGHT or fault.id in audit.known_mistakes


def _is_right(reading: Reading) -> bool:
    return not reading.faults and not reading.fit.steps.is_gradient and reading.fit.share >= SETTLED_SHARE
