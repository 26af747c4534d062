"""Search for the edits that repair the code: which to try next, when to prove one, and when to stop."""

import math
from collections import defaultdict
from collections.abc import Collection
from contextlib import closing, suppress
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter, ValidationError

from grading.reports import Report
from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.diagnosis.locating.patches import CandidateEdit, Patch
from grading.runner.diagnosis.locating.probes import Probe, ProbeRunner
from grading.runner.diagnosis.locating.proving import PROOF_SECONDS, QUICK_PROOF_SECONDS, Prover
from grading.runner.diagnosis.locating.screening import LineStats, screen
from grading.runner.judges.experiments import OutOfBudget
from grading.runner.judges.harness import Harness

BUDGET_SECONDS = 30
NARROW_SECONDS = 0.7  # to screen the edits of a cause's lines
NARROW_BUDGET_SECONDS = 6  # which leaves time to prove one
MAX_LINES = 3
BATCH_SIZE = 120
PROBING_SECONDS = 1.5  # to choose the cases on which edits are screened
EXTRA_SECONDS = 3  # to look for other lines, after the first is proved
FIRST_EDIT_SHARE = 0.65  # of the budget; the rest may go to a second edit

_CANDIDATES = TypeAdapter(list[CandidateEdit])


class _RatedPatch(NamedTuple):
    loss: float
    patch: Patch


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
        self._prover = Prover(context)
        self._probe_runner = ProbeRunner(context, self._prover)
        self._proving_seconds = 0.0
        self._line_stats: dict[int, LineStats] = defaultdict(LineStats)
        self._tried: set[Patch] = set()
        symptom, cause = context.report.symptom, context.report.cause
        self._hinted_lines = {*(symptom.lines if symptom else ()), *(cause.searched_lines if cause else ())}

    def run(self) -> None:
        """Try single edits, then slow proofs, then pairs of edits, then the remaining single edits."""
        helpful = self._search((), deadline=FIRST_EDIT_SHARE * BUDGET_SECONDS)
        for patch in sorted(self._prover.too_slow, key=self._refutations)[:2]:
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
        probes = self._probe_runner.choose(base, seconds=min(PROBING_SECONDS, (deadline - self._context.spent) / 4))
        if not probes:
            return []
        self._probe_runner.calibrate(probes[0], base)
        waiting = [edit for edit in self._candidates(probes, base) if (*base, edit) not in self._tried]
        baseline = [self._probe_runner.run(probe, base) for probe in probes]
        base_loss = sum(result.loss for result in baseline)
        self._line_stats = defaultdict(LineStats)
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
                loss = screen(self._probe_runner, patch, probes, baseline, self._line_stats[edit.line])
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

    def _candidates(self, probes: list[Probe], base: Patch) -> list[CandidateEdit]:
        """Return the edits that the sandbox proposes, once it has watched the code run on the probes."""
        for probe in probes[:3]:
            self._probe_runner.run(probe, base, "survey", seconds=0.4)
        lines = None if self._only_lines is None else list(self._only_lines)
        edited_nodes = {edit.node for edit in base}
        with suppress(ValidationError):
            proposed = _CANDIDATES.validate_python(self._context.session.analyse_code("edits", lines=lines))
            return [edit for edit in proposed if edit.node not in edited_nodes]
        return []

    def _prove(self, patch: Patch, seconds: float = QUICK_PROOF_SECONDS) -> bool:
        """Return whether the patch passes every graded and fresh case, and record the result."""
        line = patch[-1].line
        if self._is_proved(line):
            return True
        started = self._context.spent
        passes = self._prover.passes(patch, min(max(seconds, 2 * self._probe_runner.graded_seconds), PROOF_SECONDS))
        elapsed = self._context.spent - started
        self._proving_seconds += elapsed
        if not passes:
            self._line_stats[line].refuted += 1
            return False
        self.proved.append(patch)
        is_enough = len(self.proved) >= MAX_LINES or len(patch) > 1
        self._stop_at = 0 if is_enough else min(self._stop_at + elapsed, self._context.spent + EXTRA_SECONDS)
        return True

    def _has_time(self, deadline: float) -> bool:
        return self._context.spent < min(deadline, self._stop_at)

    def _may_prove(self, share: float) -> bool:
        """Whether proofs have taken no more than about this share of the time so far."""
        return self._proving_seconds <= share * self._context.spent + 1

    def _is_proved(self, line: int) -> bool:
        return any(patch[-1].line == line for patch in self.proved)

    def _refutations(self, patch: Patch) -> int:
        return self._line_stats[patch[-1].line].refuted
