"""Test whether a solver stops early, by raising its iteration limits or tightening its tolerances."""

import math
from typing import Literal

from grading.reports.messages import built_in_templates
from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.execution.failures import CallFailure
from grading.runner.execution.session import Edit

MISTAKE = "not-converged"  # named by this test, if the exercise defines it
FACTORS = ((10, 1), (100, 1), (1, 1e-3), (30, 1e-2))  # for limits, and for tolerances
MAX_REMAINING_SHORTFALL = 0.4  # as a share of the shortfall before the edit
NO_CHANGE = 0.05  # after which still higher limits are not tried
MAX_TRIED_SINGLY = 3
CALL_SECONDS = 8

LinesByEdit = dict[Edit, int]


def may_stop_early(context: DiagnosisContext) -> bool:
    """Whether the code gives a usable answer that the lesson's own check rejects, and no known mistake explains."""
    is_lesson_failure = context.lead_failure_id not in built_in_templates()
    return is_lesson_failure and not context.report.mistakes and MISTAKE in context.exercise.mistakes


def find_early_stop(context: DiagnosisContext) -> list[int]:
    """Return the lines of the constants whose change brings the result much closer, if there are any."""
    limits_matter = True
    for limit_factor, tolerance_factor in FACTORS:
        if limit_factor > 10 and not limits_matter:
            continue
        edits = scale_constants(context, limit_factor, tolerance_factor)
        if not edits:
            continue
        effect = _effect(context, edits)
        if effect == "helps":
            return sorted(set(edits.values()))
        if limit_factor > 1 and effect != "unclear":
            limits_matter = False
        # The limits of nested loops multiply and may run out of time, so each is then raised by itself.
        if effect == "no-answer" and tolerance_factor == 1 and 1 < len(edits) <= MAX_TRIED_SINGLY:
            for edit in sorted(edits, key=edits.__getitem__, reverse=True):
                if _effect(context, {edit: edits[edit]}) == "helps":
                    return [edits[edit]]
    return []


def scale_constants(
    context: DiagnosisContext, limit_factor: float, tolerance_factor: float, min_limit: int = 1
) -> LinesByEdit:
    """Return the edits that multiply the code's iteration limits and tolerances by these factors."""
    edits = {}
    for node, line, value in context.stopping_constants:
        is_tolerance = value < 1
        new = value * tolerance_factor if is_tolerance else max(round(value * limit_factor), min(int(value), min_limit))
        if new != value:
            edits[node, repr(new)] = line
    return edits


def _effect(context: DiagnosisContext, edits: LinesByEdit) -> Literal["helps", "none", "unclear", "no-answer"]:
    runner = context.start(CALL_SECONDS, list(edits))
    for case, before in context.failing_cases(context.lead).items():
        failure = runner.judge(context.lead, case).failure
        if failure is None:
            continue
        if before and failure.shortfall is not None and failure.shortfall <= MAX_REMAINING_SHORTFALL * before:
            continue
        if isinstance(failure, CallFailure):
            return "no-answer"
        return "none" if before and math.isclose(failure.shortfall or 0, before, rel_tol=NO_CHANGE) else "unclear"
    return "helps"
