"""Test whether a solver stops early, by raising its iteration limits or tightening its tolerances."""

import math
from collections.abc import Collection
from typing import Literal

from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.execution.failures import CallFailure
from grading.runner.execution.session import Edit

MISTAKE = "not-converged"  # named by this test, if the exercise defines it
MAX_REMAINING_SHORTFALL = 0.4  # as a share of the shortfall before the edit
NO_CHANGE = 0.05  # after which still higher limits are not tried
MAX_TRIED_SINGLY = 3
CALL_SECONDS = 8

LinesByEdit = dict[Edit, int]


def may_stop_early(context: DiagnosisContext) -> bool:
    """Whether the code gives a usable answer that the lesson's own check rejects, and no known mistake explains."""
    is_lesson_failure = context.lead_failure_id in context.exercise.messages
    return is_lesson_failure and not context.report.mistakes and MISTAKE in context.exercise.mistakes


def find_early_stop(context: DiagnosisContext) -> list[int]:
    """Return the lines of the constants whose change brings the result much closer, if there are any."""
    limits = scale_constants(context, 10, 1)
    # The limits of nested loops multiply and may run out of time, so a few are raised one at a time.
    groups = [{edit: line} for edit, line in limits.items()] if len(limits) <= MAX_TRIED_SINGLY else [limits]
    promising: LinesByEdit = {}
    for edits in filter(None, [*groups, scale_constants(context, 1, 1e-3)]):
        effect = _effect(context, edits)
        if effect == "helps":
            return sorted(set(edits.values()))
        if effect == "unclear":
            promising |= edits
    nodes = {node for node, _ in promising}
    higher = {edit: line for edit, line in scale_constants(context, 100, 1).items() if edit[0] in nodes}
    for edits in filter(None, [higher, scale_constants(context, 30, 1e-2)] if promising else []):
        effect = _effect(context, edits)
        if effect == "helps":
            return sorted(set(edits.values()))
        if effect == "no-answer":
            break
    return []


def is_limited_by(context: DiagnosisContext, lines: Collection[int]) -> bool:
    """Whether loosening the limits and tolerances on these lines, all at once, brings the result much closer."""
    edits = {edit: line for edit, line in scale_constants(context, 10, 1e-2).items() if line in lines}
    return bool(edits) and _effect(context, edits) == "helps"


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
    worst_first = sorted(context.failing_cases(context.lead).items(), key=lambda pair: -(pair[1] or 0))
    for number, (case, before) in enumerate(worst_first):
        failure = runner.judge(context.lead, case).failure
        if failure is None:
            continue
        if before and failure.shortfall is not None and failure.shortfall <= MAX_REMAINING_SHORTFALL * before:
            continue
        if isinstance(failure, CallFailure):
            return "no-answer"
        is_unchanged = before and math.isclose(failure.shortfall or 0, before, rel_tol=NO_CHANGE)
        return "none" if is_unchanged and number == 0 else "unclear"
    return "helps"
