"""Collect what a function returns on several cases, so that only what holds on all of them is said."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from grading.runner.diagnosis.audit import Audit
from grading.runner.diagnosis.context import DiagnosisContext
from grading.runner.execution.failures import Failure
from grading.runner.judges.built_in.base import FunctionJudge
from grading.runner.judges.checks import Case, public_values
from grading.runner.judges.nested import Results, with_arrays
from grading.runner.judges.outcomes import CaseOutcome
from grading.sandbox.wire import is_table

CALL_SECONDS = 8
TOTAL_SECONDS = 6  # after which two samples will do
MAX_FAILING = 5
MAX_OTHERS = 3


class Sample(NamedTuple):
    case: Case
    value: Any  # as it was returned
    found: Results
    right: Results  # the solution's
    is_wrong: bool


def collect_samples(context: DiagnosisContext) -> list[Sample]:
    """Run the lead check on some cases that failed, and some others. Return none if a call gives no result."""
    failing = list(context.failing_cases(context.lead))
    others = [case for case in context.cases[context.lead] if case not in failing]
    samples: list[Sample] = []
    deadline = context.spent + TOTAL_SECONDS
    for case in (*_spread(failing, MAX_FAILING), *_spread(others, MAX_OTHERS)):
        if len(samples) > 1 and context.spent > deadline:
            break
        outcome = context.start(CALL_SECONDS).judge(context.lead, case)
        if not outcome.calls or outcome.calls[-1].failure:
            return []
        samples.append(Sample(case, outcome.calls[-1].value, *_results(context, outcome), outcome.is_wrong))
    return samples if any(sample.is_wrong for sample in samples) else []


def _results(context: DiagnosisContext, outcome: CaseOutcome) -> tuple[Results, Results]:
    """Return the submission's results and the solution's, by name. Either may be empty."""
    call, case = outcome.calls[-1], outcome.case
    if judge := context.lead.owner:
        with suppress(Failure):
            return with_arrays(judge.split(call.value, case)), with_arrays(case._right)
        return {}, with_arrays(case._right)
    solved = context.solution_outcome(context.lead, case)
    return call.results, solved.calls[-1].results if solved and len(solved.calls) == len(outcome.calls) == 1 else {}


def _spread(cases: list[Case], count: int) -> list[Case]:
    return cases if len(cases) <= count else [cases[index * len(cases) // count] for index in range(count)]


def arguments_of(case: Case) -> dict[str, Any]:
    return dict(case._plan.values) if hasattr(case, "_plan") else public_values(case)


def shapes_of_arguments(case: Case) -> dict[str, tuple[int, ...]]:
    """Return the shapes of the case's arrays, tables and lists."""
    values = arguments_of(case).items()
    arrays = {name: value.shape for name, value in values if isinstance(value, np.ndarray) or is_table(value)}
    lists = {name: (len(value),) for name, value in values if isinstance(value, list)}
    return {name: shape for name, shape in (arrays | lists).items() if shape}


def numbers_of_arguments(case: Case) -> dict[str, float]:
    return {
        name: value
        for name, value in arguments_of(case).items()
        if isinstance(value, int | float) and not isinstance(value, bool)
    }


def row_count(case: Case) -> int:
    """Return the length of the first argument that is a matrix, or else an array of any kind."""
    shapes = sorted(shapes_of_arguments(case).values(), key=lambda shape: len(shape) < 2)
    return shapes[0][0] if shapes else 1


def with_rows(case: Case, rows: ArrayLike) -> dict[str, Any]:
    """Return the arguments with these rows of each array that has one for every row."""
    values = arguments_of(case)
    arrays = (name for name, value in values.items() if isinstance(value, np.ndarray) and value.ndim)
    return {**values, **{name: values[name][rows] for name in arrays if len(values[name]) == row_count(case)}}


def results_with(judge: FunctionJudge, case: Case, arguments: dict[str, Any], audit: Audit) -> Results | None:
    """Return the submission's results with some of the case's arguments replaced, or None if it gives none."""
    plan = case._plan.model_copy(update={"values": case._plan.values | arguments})
    with suppress(Failure):
        return judge.results(audit.submission(CALL_SECONDS), Case(case.kind, _plan=plan, _right=case._right))
    return None
