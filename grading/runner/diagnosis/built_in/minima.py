"""Say why a result's cost is above the minimum."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import numpy as np

from grading.reports import message
from grading.reports.report import Message
from grading.runner.diagnosis.audit import Audit, Finding
from grading.runner.diagnosis.built_in.other_optimum import describe_other_optimum
from grading.runner.diagnosis.built_in.penalties import Terms, find_terms
from grading.runner.diagnosis.built_in.reweighting import describe_reweighting
from grading.runner.diagnosis.built_in.samples import CALL_SECONDS, Sample
from grading.runner.diagnosis.built_in.steps import descent_findings, noise_findings
from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.diagnosis.early_stopping import MAX_REMAINING_SHORTFALL, NO_CHANGE, scale_constants
from grading.runner.diagnosis.problems import cited_lines
from grading.runner.execution.failures import Failure
from grading.runner.judges.built_in.minimises import MinimisesJudge
from grading.runner.judges.checks import Case
from grading.runner.judges.nested import Layout, Path, Results, is_numeric, label, leaves, replace_leaves

MORE_EFFORT = 4  # the factor on iteration limits, to see whether the result has settled
MAX_GROWTH = 0.1  # of a settled result's length
MAX_PARTS = 12


class MinimumDiagnosis:
    def __init__(self, judge: MinimisesJudge, samples: Sequence[Sample], context: DiagnosisContext) -> None:
        self._judge = judge
        self._context = context
        self._audit = Audit(context, context.lead)
        self._results: dict[Case, Results] = {}
        with suppress(Failure):
            self._results = {sample.case: judge.read(sample.value, sample.case) for sample in samples}
        self._wrong = [sample.case for sample in samples if sample.is_wrong and self._results]
        self._is_continuous = all(Layout(case._right).is_continuous for case in context.cases[context.lead])

    def findings(self) -> Iterator[Finding]:
        """Yield what is proved, but nothing for a settled result that one of the author's wrong solutions explains."""
        audit = self._audit
        if audit.mistakes and self._more_effort != "matters":
            return
        yield from self._small_slips()
        if not self._is_continuous:
            return
        if self._wrong and self._terms.argument and (texts := self._other_penalty()):
            yield Finding("problem", texts[0], cited_lines(audit, [self._terms.argument]), texts[1:])
        yield from descent_findings(self._terms, self._context.cases[self._context.lead], audit)
        if self._wrong:
            yield from noise_findings(self._judge, self._worst_case, audit)
            if self._more_effort != "useless" and audit.limiting_lines:
                yield Finding("stop", message("more-effort-helps"), audit.limiting_lines)

    def wrong_part(self) -> Iterator[Finding]:
        """Yield a finding if every result passes once one part of it, and no other, is the solution's."""
        paths = self._paths()
        cures = [path for path in paths if self._is_cured([path], lambda _own, right: right)]
        if len(paths) > 1 and len(cures) == 1:
            others = ", ".join(label(path) for path in paths if path not in cures)
            text = message("one-part-off", name=label(cures[0]), others=others)
            yield Finding("problem", text, cited_lines(self._audit, cures[0][:1]))

    @cached_property
    def _terms(self) -> Terms:
        return find_terms(self._judge, self._context.cases[self._context.lead])

    @cached_property
    def _worst_case(self) -> Case:
        return max(self._wrong, key=lambda case: self._judge.gap(case, self._results[case]))

    @cached_property
    def _more_effort(self) -> Literal["matters", "slight", "useless"]:
        """What more iterations do to a failing result. One that stops early looks much like one with more penalty."""
        edits = list(scale_constants(self._context, MORE_EFFORT, 0.01))
        if not (edits and self._wrong and self._is_continuous):
            return "useless"
        case = self._worst_case
        before = self._results[case]
        try:
            after = self._judge.results(self._context.start(CALL_SECONDS, edits).submission, case)
        except Failure:
            return "matters"
        length, new_length = (np.linalg.norm(Layout(results).vector(results)) for results in (before, after))
        gap, new_gap = (self._judge.gap(case, results) for results in (before, after))
        if new_gap <= MAX_REMAINING_SHORTFALL * gap or (new_gap < gap and new_length > (1 + MAX_GROWTH) * length):
            return "matters"
        return "slight" if new_gap < (1 - NO_CHANGE) * gap else "useless"

    def _other_penalty(self) -> list[Message]:
        texts = [] if self._more_effort == "matters" else describe_other_optimum(self._terms, self._results)
        return texts or describe_reweighting(self._terms, self._results, self._worst_case, self._audit)

    def _small_slips(self) -> Iterator[Finding]:
        """Yield a finding if every result passes with the other sign, or with an index that is off by one."""
        if len(self._results) < 2:
            return
        right = leaves(self._wrong[0]._right)
        floats = tuple(path for path in self._paths() if is_numeric(right[path], "f"))
        for group in dict.fromkeys([*((path,) for path in floats), floats]):
            if self._is_cured(group, lambda own, _right: -own):
                yield Finding("problem", message("result-reversed", names=", ".join(map(label, group))))
        for path in (path for path in self._paths() if is_numeric(right[path], "i")):
            if self._is_cured([path], lambda own, _right: own - 1):
                yield Finding("problem", message("result-above", names=label(path), shift=1))
            if self._is_cured([path], lambda own, _right: own + 1):
                yield Finding("problem", message("result-below", names=label(path), shift=1))

    def _paths(self) -> list[Path]:
        """Return the numeric parts that all the results and the solution's have, if they are few."""
        found = [leaves(results) for case, own in self._results.items() for results in (own, case._right)]
        paths = [path for path in found[0] if all(is_numeric(each.get(path)) for each in found)] if found else []
        return paths if len(paths) <= MAX_PARTS else []

    def _is_cured(self, paths: Sequence[Path], replacement: Callable[[Any, Any], Any]) -> bool:
        """Whether every result passes with these parts replaced, each by a function of itself and the solution's."""
        for case, results in self._results.items():
            changes = {path: replacement(leaves(results)[path], leaves(case._right)[path]) for path in paths}
            if not self._judge.accepts(case, replace_leaves(results, changes)):
                return False
        return True
