"""Locate a fault: find a line whose edit makes every check pass.

Thousands of edits are screened on tiny cases, for a few milliseconds each. Those that help are then proved: run on the
graded cases, and on fresh ones in a fresh process. Only a proved edit is reported; the rest just orders the search.
"""

import math
from collections import defaultdict
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from pydantic import FiniteFloat, StrictInt, StrictStr, TypeAdapter, ValidationError

from grading.reports import Report
from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.diagnosis.early_stopping import scale_constants
from grading.runner.diagnosis.example import timed_out
from grading.runner.execution.failures import Failure
from grading.runner.execution.replies import Line
from grading.runner.execution.session import Edit
from grading.runner.judges.checks import Case, CasesByCheck, Check
from grading.runner.judges.experiments import OutOfBudget
from grading.runner.judges.harness import Harness
from grading.runner.judges.outcomes import CaseOutcome
from grading.runner.judges.scoring import draw_all

BUDGET_SECONDS = 30
NARROW_SECONDS = 0.7  # to screen the edits of a cause's lines
NARROW_BUDGET_SECONDS = 6  # which leaves time to prove one
MAX_LINES = 3
BATCH_SIZE = 120
PROBING_SECONDS = 1.5  # to choose the cases on which edits are screened
SCREENING_SECONDS = 0.012  # for a call; a slower solver is screened with its iteration limits lowered
QUICK_PROOF_SECONDS = 0.7  # for a call
PROOF_SECONDS = 5.0  # for a call
EXTRA_SECONDS = 3  # to look for other lines, after the first is proved
FIRST_EDIT_SHARE = 0.65  # of the budget; the rest may go to a second edit


class CandidateEdit(NamedTuple):
    cost: FiniteFloat  # lower for a likelier slip
    line: Line
    node: StrictInt
    text: StrictStr


Patch = tuple[CandidateEdit, ...]  # edits that are applied together; the last is the one being tried
CheckCases = list[tuple[Check[Any], Case]]
_CANDIDATES = TypeAdapter(list[CandidateEdit])


class _Probe(NamedTuple):
    """A case, usually tiny, with the checks that screen edits on it."""

    case: Case
    checks: list[Check[Any]]


class _RatedPatch(NamedTuple):
    loss: float
    patch: Patch


@dataclass(frozen=True)
class _ProbeResult:
    losses: list[float]  # by check: 0 if it passes, and up to 1
    has_answer: bool
    seconds: float

    @property
    def loss(self) -> float:
        return sum(self.losses) + (0 if self.has_answer else 1)


@dataclass
class _LineStats:
    """What the edits of one line have done so far."""

    best: float = 1.0  # the least loss, as a share of the loss with no edit
    answered: int = 0
    changed: int = 0
    harmless: int = 0  # changed a failing check's result, and broke no passing check
    refuted: int = 0  # looked right on the probes, and failed the proof

    def priority(self, *, some_check_passes: bool) -> float:
        selectivity = self.harmless / (self.changed + 2) if some_check_passes else 0
        has_no_effect = self.answered >= 12 and not self.changed
        return 1.5 * (1 - self.best) + 1.5 * selectivity - 1.0 * has_no_effect - 0.5 * min(self.refuted, 4)


@np.errstate(all="ignore")
def locate(harness: Harness, source: str, report: Report) -> list[int]:
    """Return up to MAX_LINES lines whose edit was proved to make every check pass, likeliest first."""
    with closing(DiagnosisContext(harness, source, report, BUDGET_SECONDS)) as context:
        if not context.is_diagnosable:
            return []
        search = _PatchSearch(context)
        with suppress(OutOfBudget):
            search.run()
    return search.proved_lines()


@np.errstate(all="ignore")
def narrow(harness: Harness, source: str, report: Report) -> list[int]:
    """Return the line, among those of the report's cause, whose edit makes every check pass, if one is soon found."""
    with closing(DiagnosisContext(harness, source, report, NARROW_BUDGET_SECONDS)) as context:
        return repaired_lines(context, report.cause.searched_lines if report.cause else [], NARROW_SECONDS)


def repaired_lines(context: DiagnosisContext, lines: Collection[int], seconds: float) -> list[int]:
    """Screen single edits of these lines for about `seconds`, and return those lines whose edit was proved."""
    search = _PatchSearch(context, lines)
    with suppress(OutOfBudget):
        search.run_briefly(seconds)
    return search.proved_lines()


class _PatchSearch:
    def __init__(self, context: DiagnosisContext, only_lines: Collection[int] | None = None) -> None:
        self.proved: list[Patch] = []
        self._context = context
        self._only_lines = only_lines
        self._stop_at = math.inf
        self._lowered_limits: list[Edit] = []
        self._probe_seconds = 1.0
        self._graded_seconds = 0.0  # an estimate, for one call on a graded case
        self._proving_seconds = 0.0
        self._graded = _flatten(context.cases)  # those likeliest to refute a patch first
        self._graded.sort(key=lambda pair: pair[1] not in context.failing_cases(pair[0]))
        self._line_stats: dict[int, _LineStats] = defaultdict(_LineStats)
        self._too_slow: list[Patch] = []
        self._tried: set[Patch] = set()
        symptom, cause = context.report.symptom, context.report.cause
        self._hinted_lines = {*(symptom.lines if symptom else ()), *(cause.searched_lines if cause else ())}

    def run(self) -> None:
        """Try single edits, then slow proofs, then pairs of edits, then the remaining single edits."""
        helpful = self._search((), deadline=FIRST_EDIT_SHARE * BUDGET_SECONDS)
        for patch in sorted(self._too_slow, key=self._refutations)[:2]:
            if not self.proved:
                self._prove(patch, PROOF_SECONDS)
        for patch in helpful[:3]:
            if not self.proved:
                self._search(patch, deadline=self._context.spent + 4)
        if not self.proved:
            self._search((), deadline=BUDGET_SECONDS)

    def run_briefly(self, seconds: float) -> None:
        self._search((), deadline=self._context.spent + seconds)

    def proved_lines(self) -> list[int]:
        ranked = sorted(self.proved, key=lambda patch: sum(edit.cost for edit in patch))
        return list(dict.fromkeys(edit.line for patch in ranked for edit in patch))[:MAX_LINES]

    def _search(self, base: Patch, deadline: float) -> list[Patch]:
        """Try adding one edit to `base`. Return the best unproved patch of each line that helped, best first."""
        probes = self._choose_probes(base, seconds=min(PROBING_SECONDS, (deadline - self._context.spent) / 4))
        if not probes:
            return []
        self._calibrate(probes[0], base)
        waiting = [edit for edit in self._candidates(probes, base) if (*base, edit) not in self._tried]
        baseline = [self._run_probe(probe, base) for probe in probes]
        base_loss = sum(result.loss for result in baseline)
        self._line_stats = defaultdict(_LineStats)
        helpful: list[_RatedPatch] = []
        refuted: list[_RatedPatch] = []
        while waiting and self._has_time(deadline):
            self._rank(waiting, some_check_passes=0 in baseline[0].losses)
            for edit in waiting[:BATCH_SIZE]:
                if not self._has_time(deadline):
                    break
                if self._is_proved(edit.line):
                    continue
                patch = (*base, edit)
                self._tried.add(patch)
                loss = self._screen(patch, probes, baseline)
                if loss == 0 and self._may_prove(0.6):
                    if not self._prove(patch):
                        refuted.append(_RatedPatch(loss, patch))
                elif loss < 0.8 * base_loss:
                    helpful.append(_RatedPatch(loss, patch))
            del waiting[:BATCH_SIZE]
            refuted += self._prove_most_helpful(helpful, base_loss)
        best_by_line = {rated.patch[-1].line: rated for rated in sorted(refuted + helpful, reverse=True)}
        return [rated.patch for rated in sorted(best_by_line.values())]

    def _rank(self, edits: list[CandidateEdit], *, some_check_passes: bool) -> None:
        bonus = {line: stats.priority(some_check_passes=some_check_passes) for line, stats in self._line_stats.items()}
        edits.sort(key=lambda edit: edit.cost - bonus.get(edit.line, 0) - 0.8 * (edit.line in self._hinted_lines))

    def _prove_most_helpful(self, helpful: list[_RatedPatch], base_loss: float) -> list[_RatedPatch]:
        """Take up to three patches out of `helpful` and try to prove them. Return those that were refuted."""
        helpful.sort(key=lambda rated: rated.loss + 0.15 * base_loss * self._refutations(rated.patch))
        refuted = []
        for rated in helpful[:3]:
            if rated.loss >= (0.7 - 0.1 * self._refutations(rated.patch)) * base_loss or not self._may_prove(0.4):
                break
            helpful.remove(rated)
            if not self._prove(rated.patch):
                refuted.append(rated)
        return refuted

    def _run_probe(self, probe: _Probe, patch: Patch, watch: str = "", seconds: float = 0) -> _ProbeResult:
        runner = self._context.start(seconds or self._probe_seconds, [*self._lowered_limits, *_edits(patch)], watch)
        losses = [1.0] * len(probe.checks)
        for index, check in enumerate(probe.checks):
            outcome = runner.judge(check, probe.case)
            losses[index] = _loss(outcome.failure)
            if timed_out(outcome) and not watch:
                break
        calls = runner.session.log
        has_answer = not any(call.failure for call in calls)
        return _ProbeResult(losses, has_answer, max((call.facts.seconds for call in calls), default=0))

    def _choose_probes(self, base: Patch, seconds: float) -> list[_Probe]:
        """Return up to three failing probes, then up to two passing ones. If no small case fails, use a graded one."""
        context = self._context
        self._lowered_limits = []
        lead = context.lead
        graded_case = next(iter(context.failing_cases(lead)))
        if base:
            failed = self._first_failure(base, self._graded, QUICK_PROOF_SECONDS)
            if not failed:
                return []
            lead, outcome = failed
            graded_case = outcome.case
        small_cases = context.small_cases(lead)
        checks = self._related_checks(lead, graded_case)
        failing: dict[float, list[_Probe]] = defaultdict(list)  # by loss
        passing = []
        deadline = context.spent + seconds
        for case in small_cases:
            probe = _Probe(case, checks)
            result = self._run_probe(probe, base, seconds=min(0.5, seconds / 2))
            if result.losses[checks.index(lead)]:
                failing[result.loss].append(probe)
            elif not result.loss:
                passing.append(probe)
            if sum(map(len, failing.values())) >= 4 or context.spent > deadline:
                break
        worst = [probe for loss in sorted(failing, reverse=True) for probe in failing[loss]]
        return (worst[:3] or [_Probe(graded_case, checks)]) + passing[:2]

    def _related_checks(self, lead: Check[Any], case: Case) -> list[Check[Any]]:
        """Return the checks that call the same functions as `lead` on the same cases: they show what an edit breaks."""
        runner = self._context.start(0.002)  # only the names of the calls are needed
        siblings = [check for check in self._context.cases if check.cases == lead.cases]
        called = {check: {call.function for call in runner.judge(check, case).calls} for check in siblings}
        return [check for check in siblings if called[check] == called[lead]]

    def _calibrate(self, probe: _Probe, base: Patch) -> None:
        """Lower the code's iteration limits until a probe is quick, and set the time that a probe may take."""
        result = self._run_probe(probe, base, seconds=0.1)
        self._graded_seconds = 10 * result.seconds if result.has_answer else 0.5
        for factor in (1 / 4, 1 / 16, 1 / 64, 1 / 256, 1 / 2048):
            if result.has_answer and result.seconds <= SCREENING_SECONDS:
                break
            if not result.has_answer and result.seconds < 0.09:  # a crash cannot be timed, so just cap the limits
                constants = self._context.stopping_constants
                self._lowered_limits = [(constant.node, "600") for constant in constants if constant.value > 600]
                break
            self._lowered_limits = list(scale_constants(self._context, factor, 1, min_limit=40))
            result = self._run_probe(probe, base, seconds=0.1)
        self._probe_seconds = min(max(3 * result.seconds, SCREENING_SECONDS), 0.25) if result.has_answer else 0.03

    def _candidates(self, probes: list[_Probe], base: Patch) -> list[CandidateEdit]:
        """Return the edits that the sandbox proposes, once it has watched the code run on the probes."""
        for probe in probes[:3]:
            self._run_probe(probe, base, "survey", seconds=0.4)
        lines = None if self._only_lines is None else list(self._only_lines)
        edited_nodes = {edit.node for edit in base}
        with suppress(ValidationError):
            proposed = _CANDIDATES.validate_python(self._context.session.analyse_code("edits", lines=lines))
            return [edit for edit in proposed if edit.node not in edited_nodes]
        return []

    def _screen(self, patch: Patch, probes: list[_Probe], baseline: list[_ProbeResult]) -> float:
        """Return the patch's loss over all the probes, or infinity as soon as it clearly does not help."""
        stats = self._line_stats[patch[-1].line]
        before = baseline[0]
        after = self._run_probe(probes[0], patch)
        if after.has_answer:
            stats.answered += 1
            if after.losses != before.losses or not before.has_answer:
                stats.changed += 1
                if all(old or not new for old, new in zip(before.losses, after.losses, strict=True)):
                    stats.harmless += 1
        if after.loss > 0.85 * before.loss:
            return math.inf
        base_loss = sum(result.loss for result in baseline)
        loss = after.loss
        for probe in probes[1:]:
            loss += self._run_probe(probe, patch).loss
            if loss >= base_loss > 0:
                return math.inf
        if base_loss:
            stats.best = min(stats.best, loss / base_loss)
        return loss

    def _prove(self, patch: Patch, seconds: float = QUICK_PROOF_SECONDS) -> bool:
        """Return whether the patch passes every graded and fresh case, and record the result."""
        line = patch[-1].line
        if self._is_proved(line):
            return True
        started = self._context.spent
        passes = self._passes_everywhere(patch, min(max(seconds, 2 * self._graded_seconds), PROOF_SECONDS))
        elapsed = self._context.spent - started
        self._proving_seconds += elapsed
        if not passes:
            self._line_stats[line].refuted += 1
            return False
        self.proved.append(patch)
        is_enough = len(self.proved) >= MAX_LINES or len(patch) > 1
        self._stop_at = 0 if is_enough else min(self._stop_at + elapsed, self._context.spent + EXTRA_SECONDS)
        return True

    def _passes_everywhere(self, patch: Patch, seconds: float) -> bool:
        failed = self._first_failure(patch, self._graded[:1], seconds)
        if not failed:
            failed = self._first_failure(patch, self._graded[1:], min(3 * seconds, PROOF_SECONDS))
        if not failed:
            self._context.session.close()
            fresh = draw_all(list(self._context.cases), self._context.seed + 1)
            return not self._first_failure(patch, _flatten(fresh), PROOF_SECONDS)
        check, outcome = failed
        if not timed_out(outcome):  # this case may refute the next patch too, so it goes first
            self._graded.sort(key=lambda pair: pair != (check, outcome.case))
        elif seconds < PROOF_SECONDS:  # most such patches never end, so a longer proof is put off
            self._too_slow.append(patch)
        return False

    def _first_failure(self, patch: Patch, cases: CheckCases, seconds: float) -> tuple[Check[Any], CaseOutcome] | None:
        runner = self._context.start(seconds, _edits(patch))
        for check, case in cases:
            outcome = runner.judge(check, case)
            if outcome.failure:
                return check, outcome
        return None

    def _has_time(self, deadline: float) -> bool:
        return self._context.spent < min(deadline, self._stop_at)

    def _may_prove(self, share: float) -> bool:
        """Whether proofs have taken no more than about this share of the time so far."""
        return self._proving_seconds <= share * self._context.spent + 1

    def _is_proved(self, line: int) -> bool:
        return any(patch[-1].line == line for patch in self.proved)

    def _refutations(self, patch: Patch) -> int:
        return self._line_stats[patch[-1].line].refuted


def _loss(failure: Failure | None) -> float:
    if failure is None:
        return 0.0
    return 1.0 if failure.shortfall is None else failure.shortfall / (failure.shortfall + 0.3)


def _edits(patch: Patch) -> list[Edit]:
    return [(edit.node, edit.text) for edit in patch]


def _flatten(cases: CasesByCheck) -> CheckCases:
    return [(check, case) for check, drawn in cases.items() for case in drawn]
