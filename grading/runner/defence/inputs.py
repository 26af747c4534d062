"""Questions that double or negate an argument, and ask what happens to an expression."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from grading.reports import message
from grading.runner.defence.candidates import (
    CandidateQuestion,
    Search,
    first_value_note,
    interleave_by_answer,
    make_candidate,
    most_changed_entry,
    pick_options,
)
from grading.runner.defence.context import Argument, Baseline, CallChain, DefenceContext
from grading.runner.defence.outline import WatchedExpression
from grading.runner.execution.replies import WatchedValues

FACTORS = {"same": 1, "negated": -1, "doubled": 2, "quadrupled": 4, "halved": 1 / 2, "quartered": 1 / 4}
IRREGULAR = "irregular"
# Relative errors. Between the two no question is made: what holds only to a solver's tolerance may fail elsewhere.
EXACT = 1e-8
FAR = 0.1
SCREENING_SECONDS = 0.15
PROJECTIONS = 6  # in a sketch, for each value


class _Pair(NamedTuple):
    """An expression's values before and after the argument was altered."""

    before: WatchedValues
    after: WatchedValues


@dataclass(frozen=True)
class Alteration:
    """The multiplication of one argument by a factor."""

    argument: Argument
    factor: int

    def __call__(self, value: Any) -> Any:
        return [self(item) for item in value] if isinstance(value, list) else self.factor * value

    def measure(self, context: DefenceContext, run: CallChain, seconds: float) -> dict[int, WatchedValues]:
        """Return the watched values of the altered run. It may time out part of the way, but must not fail."""
        altered = context.rerun(run, seconds, altering=(self.argument, self), watch="values")
        is_cut_short = altered.failure and altered.failure.message.id == "trial-stopped"
        return altered.seen if is_cut_short or not altered.failure else {}


def search(context: DefenceContext) -> Search:
    found = []
    for runs in context.first.runs.values():
        run = min(runs, key=lambda run: run.seconds)
        for alteration in _alterations(context, runs):
            after = alteration.measure(context, run, min(run.time_limit, SCREENING_SECONDS))
            pairs = {node: pair for node in after if (pair := _comparable_pair(run.seen.get(node), after[node]))}
            for expression in context.outline.spots:
                if expression.node in pairs and (interest := _interest(expression, pairs, alteration)):
                    effect = _exact_factor([pairs[expression.node]]) or IRREGULAR
                    found.append((effect, interest, (expression, alteration, runs)))
            yield None
    for expression, alteration, runs in interleave_by_answer(context, found):
        yield _question(context, expression, alteration, runs)


def _alterations(context: DefenceContext, runs: list[CallChain]) -> Iterator[Alteration]:
    """Yield the alterations that keep an argument valid: labels are not doubled, nor a symmetric matrix negated."""
    for argument in context.arguments(runs[0]):
        arrays = [_as_array(run.argument_value(argument)) for run in runs]
        if any(array is None for array in arrays):
            continue
        entries = np.concatenate([np.ravel(array) for array in arrays])
        is_symmetric = any(array.ndim == 2 and np.array_equal(array, array.T) for array in arrays)
        if not set(entries) <= {-1, 0, 1} and not all(_is_integer_array(run.argument_value(argument)) for run in runs):
            yield Alteration(argument, 2)
        if entries.min(initial=0) < 0 < entries.max(initial=0) and not is_symmetric:
            yield Alteration(argument, -1)


def _as_array(value: Any) -> Any:
    if isinstance(value, list) and all(type(item) in (int, float) for item in value):
        return np.array(value, dtype=float)
    is_numeric = isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind in "if")
    return np.asarray(value) if is_numeric else None


def _is_integer_array(value: Any) -> bool:
    """Whether it is an array of integers, which usually identify things, such as folds or classes."""
    return isinstance(value, np.ndarray) and value.dtype.kind == "i"


def _comparable_pair(before: WatchedValues | None, after: WatchedValues | None) -> _Pair | None:
    if before and after and before.sketch and after.sketch and before.shape == after.shape:
        is_nonzero = len(before.head) == len(after.head) > 0 and math.hypot(*before.sketch[:PROJECTIONS]) > 1e-6
        return _Pair(before, after) if is_nonzero else None
    return None


def _error(pair: _Pair, factor: float, max_length: int | None = None) -> float:
    """Return the worst relative error of `after = factor * before`, over the values that both runs measured."""
    length = min(len((values.sketch or ())[:max_length]) for values in pair) // PROJECTIONS * PROJECTIONS
    before, after = (np.reshape((values.sketch or [])[:length], (-1, PROJECTIONS)) for values in pair)
    sizes = np.maximum(np.linalg.norm(before, axis=1), 1e-6)
    return float((np.linalg.norm(after - factor * before, axis=1) / sizes).max())


def _exact_factor(pairs: list[_Pair]) -> str | None:
    """Return the name of the factor that fits every pair exactly, if one does."""
    for name, factor in FACTORS.items():
        if all(_error(pair, factor) <= EXACT for pair in pairs):
            return name
    return None


def _effect(pairs: list[_Pair]) -> str | None:
    """Return the name of a factor, IRREGULAR if clearly none fits, or None if it is unclear."""
    if name := _exact_factor(pairs):
        return name
    if any(pair.before.count > 1 for pair in pairs):
        return None
    sketches = [[np.array(values.sketch)[:PROJECTIONS] for values in pair] for pair in pairs]
    fitted_factor = float(np.median([old @ new / (old @ old) for old, new in sketches]))
    for factor in (*FACTORS.values(), fitted_factor):
        if sum(_error(pair, factor) > FAR * abs(factor) for pair in pairs) < len(pairs) / 2:
            return None
    return IRREGULAR if all(_error(pair, 1) > EXACT for pair in pairs) else None


def _interest(expression: WatchedExpression, pairs: dict[int, _Pair], alteration: Alteration) -> float:
    """Rate the question: highest if the effect differs from that on its parts, and 0 if the argument is irrelevant."""
    if not expression.description or not (expression.steps or expression.is_returned):
        return 0
    effect = _exact_factor([pairs[expression.node]])
    inner = {_exact_factor([pairs[node]]) for node in expression.parts if node in pairs}
    if effect == "same" and inner <= {"same"}:
        return 0
    is_repeated = pairs[expression.node].before.count > 1
    if effect is None and (is_repeated or (None in inner and not expression.is_returned)):
        return 0  # it would be the answer for most of a loop, and for all that follows it
    is_passed_on = FACTORS.get(effect or "") == alteration.factor
    if is_passed_on and expression.steps < 3 and alteration.argument.name in re.findall(r"\w+", expression.text):
        return 0  # the text gives it away
    return 4 + (effect not in inner) + bool(expression.variable or expression.is_returned) - is_repeated - is_passed_on


def _measure(
    context: DefenceContext, expression: WatchedExpression, alteration: Alteration, runs: list[CallChain]
) -> list[_Pair]:
    """Return a pair for each run in which the expression is non-zero, or none if one of those cannot be measured."""
    pairs = []
    for run in runs:
        if (before := run.seen.get(expression.node)) and _comparable_pair(before, before):
            if _as_array(run.argument_value(alteration.argument)) is None:
                return []
            after = alteration.measure(context, run, 3 * before.at + 0.02)
            if not (pair := _comparable_pair(before, after.get(expression.node))):
                return []
            pairs.append(pair)
    return pairs if len(pairs) >= max(2, 0.7 * len(runs)) else []


def _question(
    context: DefenceContext, expression: WatchedExpression, alteration: Alteration, runs: list[CallChain]
) -> CandidateQuestion | None:
    pairs = _measure(context, expression, alteration, runs)
    if not (pairs and (effect := _effect(pairs))):
        return None
    entries = [most_changed_entry(old.head, new.head) for old, new in pairs]
    if not (entries := [entry for entry in entries if abs(entry["before"]) > 1e-6]):
        return None

    def holds(baseline: Baseline) -> bool | None:
        if not (others := _measure(context, expression, alteration, baseline.runs_like(runs[0]))):
            return None
        if effect == IRREGULAR:
            return _exact_factor(others) is None  # no factor can fit all the instances, once none fits some
        if _exact_factor(others) == effect:
            return True
        # The question is on the first value. Later ones that differ, as after a tie, make it unfit but not wrong.
        return None if all(_error(pair, FACTORS[effect], PROJECTIONS) <= EXACT for pair in others) else False

    if effect == IRREGULAR:
        entries.sort(key=lambda entry: entry["after"] / entry["before"])
        largest = {f"other_{name}": value for name, value in entries[-1].items()}
        explanation = message("defence-irregular-seen", **entries[0], **largest)
    else:
        explanation = message("defence-factor-seen", **entries[0])
    likely = ["same", "negated"] if alteration.factor < 0 else ["doubled", "same", "quadrupled", "halved"]
    likely = [IRREGULAR, *context.random.sample(likely, len(likely))]
    key = message(f"defence-{effect}")
    wording = "defence-negating" if alteration.factor < 0 else "defence-doubling"
    return make_candidate(
        "input",
        [expression],
        [
            expression.description,
            first_value_note(expression, runs),
            message(wording, function=alteration.argument.function, name=alteration.argument.name),
        ],
        pick_options(context, key, [message(f"defence-{name}") for name in likely]),
        key,
        [explanation],
        holds,
    )
