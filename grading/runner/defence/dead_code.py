"""Tell whether a line has any effect on the results, by running the code without it."""

from grading.runner.defence.context import CallChain, DefenceContext
from grading.runner.judges.comparing import agree

MAX_REMOVED = 6  # statements: the line's own, and those that only use what it defines
MAX_RUNS = 3
EXACT = 1e-9


def has_effect(context: DefenceContext, line: int) -> bool:
    """Whether the results change without the line, on one of the quickest runs that reach it."""
    nodes = {spot.node for spot in context.outline.spots if spot.line == line}
    runs = [run for group in context.first.runs.values() for run in group if not nodes or nodes & run.seen.keys()]
    runs.sort(key=lambda run: run.seconds)
    return any(_matters_in(context, run, line) for run in runs[:MAX_RUNS])


def _matters_in(context: DefenceContext, run: CallChain, line: int) -> bool:
    removed: list[int] = []
    while len(removed) < MAX_REMOVED:
        statement = context.outline.statements.get(line)
        if statement is None or statement in removed:
            break
        removed.append(statement)
        without = context.rerun(run, run.time_limit, edits=[(node, "pass") for node in sorted(removed, reverse=True)])
        failure = without.failure
        if failure is None:
            return not agree(without.value, run.value, EXACT)
        if not failure.lines or without.calls[-1].facts.raised not in ("NameError", "UnboundLocalError"):
            break
        line = failure.lines[-1]  # it may be dead too, as a print of the removed variable is
    return True
