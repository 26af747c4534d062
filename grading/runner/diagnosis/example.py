"""Find a small case on which the code fails, and tabulate its answer beside the correct one."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from grading.reports import report
from grading.reports.packing import pack
from grading.reports.report import COMPARISON, EXAMPLE, Example, ExampleColumn, storable
from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.judges.checks import public_values
from grading.runner.judges.outcomes import CaseOutcome
from grading.runner.judges.report_builder import ReportBuilder
from grading.runner.judges.snippets import standalone_snippet
from grading.sandbox.wire import is_table

CALL_SECONDS = 1.5
TOTAL_SECONDS = 6.0
ENOUGH_CASES = 12
MAX_SHOWN = 8  # entries of a result that is not a column of the table
MAX_ENTRIES = 400


def run_small_cases(context: DiagnosisContext) -> list[CaseOutcome]:
    """Run the lead check on small cases, until one fails as the graded run did. Only then is a timeout kept."""
    outcomes = []
    deadline = context.spent + TOTAL_SECONDS
    for case in context.small_cases(context.lead):
        outcome = context.start(CALL_SECONDS).judge(context.lead, case)
        if context.lead_failure_id == "out-of-time" or not timed_out(outcome):
            outcomes.append(outcome)
        is_like_graded = outcome.is_wrong and outcome.failure_id == context.lead_failure_id
        is_enough = is_like_graded or (len(outcomes) >= ENOUGH_CASES and any(tried.is_wrong for tried in outcomes))
        if is_enough or context.spent > deadline:
            break
    return outcomes


def timed_out(outcome: CaseOutcome) -> bool:
    return outcome.failure_id in ("trial-stopped", "out-of-time")


def choose_example(context: DiagnosisContext, outcomes: list[CaseOutcome]) -> tuple[CaseOutcome, CaseOutcome] | None:
    """Return a failing outcome, preferably one like the graded failure, and the model solution's on the same case."""
    wrong = [outcome for outcome in outcomes if outcome.is_wrong]
    for failing in sorted(wrong, key=lambda outcome: outcome.failure_id != context.lead_failure_id):
        if correct := context.solution_outcome(context.lead, failing.case):
            return failing, correct
    return None


def build_example(builder: ReportBuilder, failing: CaseOutcome, correct: CaseOutcome) -> Example:
    """Return the example for the report: a table of inputs and both results, a picture, and a cell to paste."""
    found = _results(failing)
    expected = _results(correct)
    picture_values = failing.failure.picture.values if failing.failure and failing.failure.picture else {}
    inputs = {name: value for name, value in picture_values.items() if name not in expected}
    table = dict(_columns(inputs | public_values(failing.case)))
    rows = max(map(len, table.values()), default=0)
    columns = [ExampleColumn(name=name, given=values) for name, values in table.items() if len(values) == rows]
    others = []
    for name, value in expected.items():
        column = ExampleColumn(name=name, found=_entries(found.get(name)), right=_entries(value))
        if len(column.right) == rows > 1 and len(column.found) in (0, rows):
            columns.append(column)
        elif 0 < len(column.right) <= MAX_SHOWN:
            others.append(column.model_copy(update={"found": column.found[:MAX_SHOWN]}))

    builder.add_check(EXAMPLE, 0, failing, code=standalone_snippet(failing))
    result = builder.checks[-1]
    if result.picture is None and (expected_arrays := _numeric_arrays("right", expected)):
        picture = report.StoredPicture(name=COMPARISON, arrays=pack(_numeric_arrays("found", found) | expected_arrays))
        result = result.model_copy(update={"picture": picture})
    return Example(result=result, columns=columns, others=others)


def _results(outcome: CaseOutcome) -> dict[str, Any]:
    return {name: value for call in outcome.calls for name, value in call.results.items()}


def _numeric_arrays(prefix: str, results: dict[str, Any]) -> dict[str, Any]:
    arrays = {f"{prefix} {name}": np.array(_entries(value)) for name, value in results.items()}
    return {name: array for name, array in arrays.items() if array.size and array.dtype == float}


def _columns(values: dict[str, Any]) -> Iterator[tuple[str, list[float | str]]]:
    for name, value in values.items():
        if is_table(value) and value.ndim == 2:
            yield from ((str(heading), _entries(column)) for heading, column in list(value.items())[:6])
        elif isinstance(value, np.ndarray) and value.ndim == 2 and value.shape[1] <= 3:
            yield from ((f"{name}[:, {index}]", _entries(column)) for index, column in enumerate(value.T))
        elif _is_flat(value):
            yield name, _entries(value)


def _is_flat(value: Any) -> bool:
    if isinstance(value, list):
        return not any(isinstance(item, list) for item in value)
    return getattr(value, "ndim", 0) == 1


def _entries(value: Any) -> list[float | str]:
    """Return the value as the cells of a column."""
    if value is None:
        return []
    if isinstance(value, np.ndarray) and value.ndim != 1:
        value = value.ravel().tolist()
    items = list(value) if _is_flat(value) else [value]
    return [_entry(item) for item in items[:MAX_ENTRIES]]


def _entry(item: Any) -> float | str:
    is_number = isinstance(item, float | np.floating | np.integer) or (type(item) is int and abs(item) < 1e15)
    return float(item) if is_number and np.isfinite(item) else storable(str(item)[:40])  # JSON has no NaN
