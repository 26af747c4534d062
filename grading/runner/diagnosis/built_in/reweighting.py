"""Test how the code uses the argument that weighs the penalty, by calling it with other values of that argument.

Unlike the test for another optimum, this needs no convergence to it: with too light a penalty there may be none.
"""

from collections.abc import Callable, Iterator

import numpy as np

from grading.reports import message
from grading.reports.report import Message
from grading.runner.diagnosis.audit import Audit
from grading.runner.diagnosis.built_in.penalties import Terms
from grading.runner.diagnosis.built_in.samples import results_with, row_count
from grading.runner.judges.checks import Case
from grading.runner.judges.comparing import agree
from grading.runner.judges.nested import Results

Change = Callable[[float, int], float]  # of the argument, given the number of rows


def describe_reweighting(terms: Terms, results: dict[Case, Results], worst: Case, audit: Audit) -> list[Message]:
    """Return messages if the argument has no effect, or if one change to it makes all these cases pass."""
    judge, name = terms.judge, terms.argument
    cases = [case for case in dict.fromkeys([worst, *results]) if case._plan.values.get(name, 0) > 0]
    if len(cases) < 2 or cases[0] is not worst:
        return []

    def rerun(case: Case, change: Change) -> Results | None:
        return results_with(judge, case, {name: change(case._plan.values[name], row_count(case))}, audit)

    def passes(case: Case, change: Change) -> bool:
        changed = rerun(case, change)
        return changed is not None and judge.accepts(case, changed)

    # Code that returns after one step from zero is not moved by the argument either, but it does use it.
    uses = audit.program.reached_from([audit.call.arguments.get(name, "")])
    is_unread = name in audit.call.arguments and not any(statement.computes for statement in uses)
    is_constant = all(agree(other, results[worst], 0) for other in results.values())
    if is_unread and not is_constant and agree(rerun(worst, lambda value, _rows: 3 * value), results[worst], 0):
        return [message("argument-unused", argument=name)]
    for formula, hint, change in _changes(terms):
        if all(passes(case, change) for case in cases):
            return [message("argument-misweighed", argument=name, formula=formula), message(hint)]
    return []


def _changes(terms: Terms) -> Iterator[tuple[str, str, Change]]:
    """Yield each change with its formula, and the id of what is said about the slip that it would undo."""
    name = terms.argument
    times_rows, over_rows = ("optimum-sum-for-mean", "optimum-mean-for-sum")[:: terms.power]
    yield f"{name} × n", times_rows, lambda value, rows: value * rows
    yield f"{name} / n", over_rows, lambda value, rows: value / rows
    yield f"{name} × n / 2", times_rows, lambda value, rows: value * rows / 2
    yield f"{name} × 2n", times_rows, lambda value, rows: value * rows * 2
    yield f"{name} × 2", "optimum-constant", lambda value, _rows: value * 2
    yield f"{name} / 2", "optimum-constant", lambda value, _rows: value / 2
    yield f"1 / {name}", "optimum-constant", lambda value, _rows: 1 / value
    yield f"√{name}", "optimum-constant", lambda value, _rows: float(np.sqrt(value))
