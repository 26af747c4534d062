"""Questions on a call that is short enough to follow by hand: the value of an expression, or the result of an edit."""

import re
from contextlib import suppress
from typing import Any

from grading.reports import message
from grading.reports.report import Message
from grading.runner.defence.candidates import (
    CandidateQuestion,
    Search,
    interleave_by_answer,
    make_candidate,
    pick_options,
)
from grading.runner.defence.context import Baseline, CallChain, DefenceContext
from grading.runner.defence.outline import CodeChange, WatchedExpression

MAX_CALL_CHARACTERS = 60
MAX_RESULT_CHARACTERS = 28
MAX_CHANGES = 30
MAX_STEPS = 120  # expressions evaluated in the whole call
SEED_OFFSETS = range(1, 17)  # enough to expose code that is random
ORDINALS = ("first", "second", "third")


def search(context: DefenceContext) -> Search:
    """Yield questions on the value that an expression has."""
    found = []
    for run in _short_runs(context):
        for expression in context.outline.spots:
            if expression.description and (seen := run.seen.get(expression.node)) and not expression.is_returned:
                index = min(seen.count, len(ORDINALS), len(seen.spelled)) - 1
                has_changed = len(set(seen.spelled[: index + 1])) > 1
                if index >= 0 and (expression.steps or has_changed) and _category(seen.spelled[index]):
                    found.append((expression.line, has_changed + min(expression.steps, 2), (expression, run, index)))
    for expression, run, index in interleave_by_answer(context, found):
        yield _question(context, expression, run, index)


def search_results(context: DefenceContext) -> Search:
    """Yield questions on what the call returns after an edit. The wrong options come from no edit and other edits."""
    runs = [run for run in _short_runs(context) if _category(_result_source(run))]
    for run in context.random.sample(runs, len(runs)):
        changes = [change for change in context.outline.changes if run.reaches(change)]
        changes = context.random.sample(changes, min(len(changes), MAX_CHANGES))
        results = {change: _result_source(context.rerun(run, run.time_limit, edits=change.edits)) for change in changes}
        for change, result in results.items():
            if _category(result) and result != _result_source(run):
                yield _result_question(context, change, run, result, [_result_source(run), *results.values()])
        yield None


def _short_runs(context: DefenceContext) -> list[CallChain]:
    runs = (run for group in context.first.runs.values() for run in group)
    return [run for run in runs if _call_source(run) and sum(seen.count for seen in run.seen.values()) <= MAX_STEPS]


def _result_source(run: CallChain) -> str:
    """Return the result as source, or "" if a student could not work it out by hand."""
    text = "" if run.failure or not _is_plain(run.value) else repr(run.value)
    return text if len(text) <= MAX_RESULT_CHARACTERS and not re.search(r"\.\d{3}|nan|inf", text) else ""


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple):
        return all(map(_is_plain, value))
    return type(value) in (bool, int, float, str)


def _call_source(run: CallChain) -> str:
    """Return the call as source, or "" if it is not one short call with plain arguments."""
    call = run.calls[0]
    if run.calls[1:] or call.keywords or not call.arguments or not _is_plain(call.arguments):
        return ""
    text = f"{call.function}({', '.join(map(repr, call.arguments))})"
    return text if len(text) <= MAX_CALL_CHARACTERS and "`" not in text else ""


def _category(text: str) -> str:
    """Return "text", "list" or "number"; or "" for what cannot be an option, such as a truth value."""
    if text in ("", "True", "False") or "`" in text:
        return ""
    if text[0] in "'\"":
        return "text"
    return "list" if text[0] in "[(" else "number"


def _neighbours(text: str) -> list[str]:
    with suppress(ValueError):
        number = float(text) if "." in text else int(text)
        return [repr(number + step) for step in (1, -1, 2, -2)]
    return []


def _wrong_options(key: str, others: list[str]) -> list[Message]:
    """Return wrong options of the same category as the key. 2 and 2.0 count as one."""
    by_value = {re.sub(r"\.0\b", "", text): text for text in (*others, *_neighbours(key), key)}
    texts = [text for text in by_value.values() if _category(text) == _category(key) and text != key]
    return [message("defence-code", code=text) for text in texts]


def _question(
    context: DefenceContext, expression: WatchedExpression, run: CallChain, index: int
) -> CandidateQuestion | None:
    history = run.seen[expression.node].spelled
    others = [text for seen in run.seen.values() for text in seen.spelled]
    wrong = _wrong_options(history[index], [*history, *context.random.sample(others, len(others))])
    if len(wrong) < 2:
        return None

    def holds(_baseline: Baseline) -> bool:
        """The question gives its history input, so only chance could change the key."""
        runs = (context.rerun(run, run.time_limit, watch="values", seed_offset=offset) for offset in SEED_OFFSETS)
        return all(expression.node in other.seen and other.seen[expression.node].spelled == history for other in runs)

    key = message("defence-code", code=history[index])
    is_repeated = run.seen[expression.node].count > 1
    return make_candidate(
        "value",
        [expression],
        [
            message("defence-the-call", code=_call_source(run)),
            expression.description,
            message(f"defence-value-{ORDINALS[index]}" if is_repeated else "defence-value"),
        ],
        pick_options(context, key, wrong),
        key,
        [
            message(
                "defence-values-in-turn" if is_repeated else "defence-value-seen",
                code="`, `".join(history[: index + 1]),
            )
        ],
        holds,
    )


def _result_question(
    context: DefenceContext, change: CodeChange, run: CallChain, result: str, others: list[str]
) -> CandidateQuestion | None:
    wrong = _wrong_options(result, others)
    if len(wrong) < 2:
        return None

    def holds(_baseline: Baseline) -> bool:
        runs = (context.rerun(run, run.time_limit, edits=change.edits, seed_offset=offset) for offset in SEED_OFFSETS)
        return all(_result_source(other) == result for other in runs)

    key = message("defence-code", code=result)
    return make_candidate(
        "result",
        [change],
        [change.describe("defence-suppose"), message("defence-what-result", code=_call_source(run))],
        pick_options(context, key, wrong),
        key,
        [message("defence-result-seen", before=_result_source(run), after=result)],
        holds,
    )
