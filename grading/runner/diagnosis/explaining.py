"""The quick part of a diagnosis: add the cause, a small failing example and a trace to a failing report."""

from contextlib import closing, suppress
from typing import Any

import numpy as np

from grading.reports import Report, message
from grading.reports.report import Observation
from grading.runner.diagnosis.causes import find_cause, mistakes_beside
from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.diagnosis.example import build_example, choose_example, run_small_cases
from grading.runner.diagnosis.traces import store_trace
from grading.runner.judges.experiments import OutOfBudget
from grading.runner.judges.harness import Harness
from grading.runner.judges.report_builder import ReportBuilder

BUDGET_SECONDS = 40


@np.errstate(all="ignore")
def explain(harness: Harness, source: str, report: Report) -> Report:
    """Return the report with whatever was found before the budget ran out."""
    observations: list[Observation] = []
    changes: dict[str, Any] = {"observations": observations}
    with closing(DiagnosisContext(harness, source, report, BUDGET_SECONDS)) as context, suppress(OutOfBudget):
        if not context.is_diagnosable:
            return report
        builder = ReportBuilder(harness.exercise, report.instances)
        if cause := report.cause or find_cause(context, builder):
            changes.update(cause=cause, instances=builder.instances, mistakes=mistakes_beside(cause, context))
        # A loop that never ends would only use up the time of each small case.
        outcomes = [] if cause and cause.kind == "loop" else run_small_cases(context)
        all_passed = bool(outcomes) and not any(outcome.failure for outcome in outcomes)
        if example := choose_example(context, outcomes):
            failing, correct = example
            changes.update(example=build_example(builder, failing, correct), instances=builder.instances)
        elif all_passed:
            observations.append(Observation(message=message("no-small-instance", count=len(outcomes))))
        if context.trace and (trace := context.trace()):
            changes["trace"] = store_trace(trace)
    return report.model_copy(update=changes)
