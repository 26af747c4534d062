"""The audit of a minimiser: read several runs, and say only what they agree on."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from grading.reports import message
from grading.runner.diagnosis.audit import Audit, Finding
from grading.runner.diagnosis.descent.drivers import driving_gradients
from grading.runner.diagnosis.descent.faults import DOUBT, FROZEN, SETTLED_SHARE, WEIGHT, Fault, Reading, best_reading
from grading.runner.diagnosis.descent.objectives import Objective
from grading.runner.diagnosis.descent.optimisers import OTHER_COST, function_lines, read_cost
from grading.runner.diagnosis.descent.paths import Sizes, candidate_paths, idle_updates
from grading.runner.diagnosis.descent.stopping import WHOLE_RUN, endless_findings, stop_findings
from grading.runner.diagnosis.descent.wrong_steps import fault_lines, fault_message, step_finding
from grading.runner.diagnosis.runs import Run
from grading.runner.diagnosis.slicing import lines_of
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
    mistake, the factors by which it would multiply the penalty. `suggested(run)` gives more wrong
    objectives, from the variables of a run. `stall` is a message for a stalled library optimiser.
    """

    sizes: Callable[[Case], Sizes]
    objectives: Sequence[Objective]
    cases: CaseGenerator[Case]
    weights: Callable[[Case], Mapping[str, Sequence[float]]] = lambda _case: {}
    suggested: Callable[[Run], Iterable[Objective]] = lambda _run: ()
    stall: str = "optimiser-stalls-advice"
    max_steps: tuple[int, int] = (TINY_STEPS, LARGE_STEPS)  # that are read, on a tiny and on a full-size instance

    def __call__(self, audit: Audit) -> Iterator[Finding]:
        cases = generate_cases(self.cases, SEED)
        tiny, large = cases[:2], cases[2:]
        if audit.record(tiny[0], TINY_WRITES).evaluations:
            yield from self._audit_optimiser(audit, cases[:3])
        else:
            yield from self._audit_idleness(audit, tiny)
            yield from self._audit_steps(audit, tiny, large)
        if audit.failure_id == "out-of-time":
            yield from endless_findings(audit, tiny)

    def _audit_idleness(self, audit: Audit, cases: list[Case]) -> Iterator[Finding]:
        sizes = self.sizes(cases[0])
        widest = max(sizes, key=sizes.__getitem__)
        updates = [idle_updates(audit.record(case, TINY_WRITES), widest, audit.program) for case in cases]
        if all(updates) and audit.shortfall:
            given = {name for update in updates[0] for name in update.writes}
            lines = lines_of(audit.program.sources(updates[0], given=given) & audit.program.reached_from(given))
            yield Finding("step", message("step-none", names=widest), lines)

    def _audit_steps(self, audit: Audit, tiny: list[Case], large: list[Case]) -> Iterator[Finding]:
        readings = self._read(audit, tiny, [], is_tiny=True)
        first = audit.record(tiny[0], TINY_WRITES)
        if not readings and (first.results or first.was_cut_short):  # or else it may just need more rows
            return
        at_full_size = self._read(audit, large[:1], readings)
        if at_full_size and all(reading.faults != at_full_size[0].faults for reading in readings):
            at_full_size += self._read(audit, large[1:], at_full_size)
        in_tiny = {fault for reading in readings or at_full_size for fault in reading.faults}
        readings += at_full_size
        counts = Counter(fault for reading in readings for fault in reading.faults if fault.id != DOUBT)
        # Only a tiny run is read whole. But a batch's size can make the penalty's weight differ at full size.
        weights = [(reading.case, reading.fit.weight) for reading in at_full_size if Fault(WEIGHT) in reading.faults]
        faults = [
            fault
            for fault, count in counts.items()
            if count > 1 and (weights if fault.id == WEIGHT else fault in in_tiny)
        ]
        faults = [fault for fault in faults if any(fault in reading.faults for reading in at_full_size)] or faults
        wrong_steps = [fault for fault in faults if not self._is_problem(fault, audit)]
        if faults:
            shown = max(readings, key=lambda reading: len({*faults} & {*reading.faults}))
            if not wrong_steps:
                yield self._problem(faults, weights, fault_lines(shown, faults, self._right(shown), audit), audit)
            elif not (audit.own_mistakes and all(fault.id == FROZEN for fault in wrong_steps)):
                yield step_finding(shown, wrong_steps, self._right(shown), audit)
        elif at_full_size and sum(map(_is_right, readings)) > 1 and all(map(_is_right, at_full_size)):
            case = audit.failing_cases()[0]
            yield from () if audit.own_mistakes else stop_findings(audit, at_full_size[0], case, self.sizes(case))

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
        runs = [audit.record(case, WHOLE_RUN) for case in cases]
        found = [
            (run.case, read_cost(run, self.sizes(run.case), [*self.objectives, *self.suggested(run)])) for run in runs
        ]
        readings = {case: reading for case, reading in found if reading}
        if len(readings) < 2 or len({reading.faults for reading in readings.values()}) > 1:
            return
        gradients = [reading.gradient.faults if reading.gradient else None for reading in readings.values()]
        cost = list(readings.values())[gradients.index(max(gradients, key=gradients.count))]
        if cost.faults == (Fault(OTHER_COST),) and audit.own_mistakes:
            return  # they say more
        if cost.faults:
            weights = [(case, reading.weight) for case, reading in readings.items()]
            yield self._problem(list(cost.faults), weights, function_lines(cost.evaluation, audit.program), audit)
        elif (
            cost.gradient
            and cost.gradient_evaluation
            and cost.gradient.faults
            and gradients.count(cost.gradient.faults) > 1
        ):
            lines = function_lines(cost.gradient_evaluation, audit.program)
            wrong = [
                fault for fault in cost.gradient.faults if not self._is_problem(fault, audit) and fault.id != DOUBT
            ]
            details = [fault_message(fault, cost.gradient.fit.steps) for fault in wrong]
            yield Finding("step", message("optimiser-wrong-gradient"), lines, details)
        elif not (cost.gradient_evaluation and set(gradients) != {()}) and audit.shortfall:
            line = cost.evaluation.line
            limits = audit.limiting_lines if audit.constant_lines([line]) else []
            text = message("optimiser-stalls", line=line, percent=100 * audit.shortfall)
            yield Finding("stop", text, [line, *limits], [message("more-effort-helps" if limits else self.stall)])

    def _right(self, reading: Reading) -> Objective:
        return self.objectives[0] if reading.fit.objective.faults else reading.fit.objective

    def _is_problem(self, fault: Fault, audit: Audit) -> bool:
        return fault.id == WEIGHT or fault.id in audit.known_mistakes

    def _problem(
        self, faults: list[Fault], weights: list[tuple[Case, float]], lines: list[int], audit: Audit
    ) -> Finding:
        """Return the finding that the code minimises another objective, which is named where the lesson knows it."""
        mistakes = [fault.id for fault in faults if fault.id != WEIGHT and self._is_problem(fault, audit)]
        texts = [message(fault.id) for fault in faults if fault.id not in (WEIGHT, *mistakes)]
        if Fault(WEIGHT) in faults:
            named = next(iter(self._mistakes_with(weights)), None)
            mistakes += filter(None, [named])
            texts += [] if named else [message(WEIGHT, weight=weights[-1][1])]
        first, *details = [*(message(f"mistake:{mistake}") for mistake in mistakes), *texts]
        return Finding("problem", first, lines, details)

    def _mistakes_with(self, weights: list[tuple[Case, float]]) -> Iterable[str]:
        """Yield the mistakes that give the penalty these weights on all these cases."""
        for mistake in self.weights(weights[0][0]):
            if all(np.isclose(self.weights(case)[mistake], abs(weight), rtol=1e-3).any() for case, weight in weights):
                yield mistake


def _is_right(reading: Reading) -> bool:
    return not reading.faults and not reading.fit.steps.is_gradient and reading.fit.share >= SETTLED_SHARE
