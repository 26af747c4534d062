"""Questions that edit one line, and ask what the function then returns."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, Literal

import numpy as np

from grading.reports import message
from grading.reports.report import Message
from grading.runner.defence.candidates import (
    END_OF_TURN,
    CandidateQuestion,
    Search,
    interleave_by_answer,
    make_candidate,
    most_changed_entry,
    pick_options,
)
from grading.runner.defence.context import Baseline, CallChain, DefenceContext
from grading.runner.defence.outline import CodeChange
from grading.runner.judges.comparing import agree
from grading.sandbox.wire import is_table, unserializable_types

SCREENING_SECONDS = 0.5
MAX_QUOTED = 60
NATURE_ORDER = {"mirror": 0, "subtle": 0.4, "plain": 0.7}
# Relative differences. Between the two, as when a solver takes another path to its optimum, no question is made.
EXACT = 1e-9
FAR = 0.02
# Not NameError: it is obvious that removing a line leaves its name undefined.
INSTRUCTIVE_ERRORS = ("ValueError", "IndexError", "TypeError", "ZeroDivisionError", "KeyError")

_Screened = tuple[str, float, tuple[CodeChange, list[CallChain]]]  # answer, interest, and what a question is made from


@dataclass(frozen=True)
class Effect:
    """What an edit does to the result."""

    kind: Literal["same", "raises", "only", "shape", "values", "other"]  # shape and values are for arrays
    names: tuple[str, ...] = ()  # with "only", the results that change
    evidence: Message | None = field(default=None, compare=False)

    @property
    def option(self) -> Message:
        if self.kind != "only":
            return message(f"defence-returns-{self.kind}")
        *others, last = self.names
        return message("defence-only-these" if others else "defence-only-this", others="`, `".join(others), last=last)


def search(context: DefenceContext) -> Search:
    """Yield questions. Nearly any code has an edit that raises or does nothing, so those answers often go last."""
    found: list[_Screened] = []
    deferred: list[_Screened] = []
    deadline = context.spent + SCREENING_SECONDS
    random = context.random
    deferred_kinds = {kind for kind in ("raises", "same") if random.random() < 0.55}
    changes = sorted(context.outline.changes, key=lambda change: random.random() + NATURE_ORDER[change.nature])
    for change in changes:
        if reaching := [runs for runs in context.first.runs.values() if runs[0].reaches(change)]:
            runs = random.choice(reaching)
            effect = _effect(context, change, min(runs, key=lambda run: run.seconds))
            if effect and _is_worth_asking(change, effect):
                entry = (effect.kind, change.nature == "mirror", (change, runs))
                (deferred if effect.kind in deferred_kinds else found).append(entry)
            yield None
        if context.spent > deadline or change is changes[-1]:
            yield from (_question(context, *screened) for screened in interleave_by_answer(context, found))
            found = []
            deadline = context.spent + SCREENING_SECONDS
    yield END_OF_TURN
    yield from (_question(context, *screened) for screened in interleave_by_answer(context, deferred))


def _is_worth_asking(change: CodeChange, effect: Effect) -> bool:
    if effect.kind == "same":
        return change.nature == "mirror"
    if effect.kind in ("values", "other"):
        return change.nature != "plain" and bool(change.new)
    return not (len(effect.names) == 1 and change.assigns in (*effect.names, "return"))  # the line would say it


def _results(run: CallChain, names: list[str]) -> list[Any] | None:
    value = run.value
    if len(names) < 2:
        return [value]
    if isinstance(value, dict):
        return [value[name] for name in names] if set(names) <= set(value) else None
    return list(value) if isinstance(value, tuple | list | np.ndarray) and len(value) == len(names) else None


def _result_names(run: CallChain) -> list[str]:
    """Return the names of the run's results, if the exercise names several."""
    names = list(run.calls[-1].results)
    return names if 1 < len(names) <= 4 and all(name.isidentifier() for name in names) else []


def _as_floats(value: Any) -> Any:
    with suppress(ValueError, TypeError, OverflowError):
        array = np.asarray(value.to_numpy() if is_table(value) else value)
        return array.astype(float) if array.dtype.kind in "bif" else None
    return None


def _maps_arrays_to_numbers(run: CallChain) -> bool:
    arguments = [value for call in run.calls for value in call.arguments or ()]
    return any(isinstance(value, np.ndarray) for value in arguments) and _as_floats(run.value) is not None


def _compare(before: Any, after: Any) -> Effect | None:
    """Return how one result changed, or None if it is neither clearly the same nor clearly different."""
    old = _as_floats(before)
    new = _as_floats(after)
    if old is None or new is None or not old.size or not new.size:
        if agree(after, before, EXACT):
            return Effect("same")
        if unserializable_types([before, after]) or agree(after, before, FAR):
            return None
        old, new = (" ".join(repr(value).replace("`", "'").split()) for value in (before, after))
        if max(len(old), len(new)) > MAX_QUOTED:
            return Effect("values", evidence=message("defence-other-seen"))
        return Effect("values", evidence=message("defence-values-seen", before=f"`{old}`", after=f"`{new}`"))
    if old.shape != new.shape:
        return Effect("shape", evidence=message("defence-shapes-seen", before=old.shape, after=new.shape))
    distance = np.abs(new - old).max() / max(np.abs(old).max(), 1e-6)
    if distance <= EXACT:
        return Effect("same")
    if not FAR < distance < np.inf:
        return None
    return Effect("values", evidence=message("defence-values-seen", **most_changed_entry(old.ravel(), new.ravel())))


def _effect(context: DefenceContext, change: CodeChange, run: CallChain) -> Effect | None:
    """Return the edit's effect on one run, or None if no fair question can be asked about it."""
    edited = context.rerun(run, run.time_limit, edits=change.edits)
    if failure := edited.failure:
        is_here = list(failure.lines[-1:]) == [change.line]
        if failure.message.id == "exception" and is_here and edited.calls[-1].facts.raised in INSTRUCTIVE_ERRORS:
            error = str(failure.message.values.get("error", "")).replace("`", "'").partition("\n")[0]
            return Effect("raises", evidence=message("defence-raises-seen", line=change.line, error=error[:200]))
        return None
    names = _result_names(run)
    before = _results(run, names)
    after = _results(edited, names)
    if before is None or after is None:
        return None
    effects = list(filter(None, map(_compare, before, after)))
    if len(effects) < len(before):
        return None
    changed = [effect for effect in effects if effect.kind != "same"]
    if not changed:
        return Effect("same", evidence=message("defence-same-seen"))
    if not names:
        if not _maps_arrays_to_numbers(run):
            return Effect("other", evidence=changed[0].evidence)
        return changed[0] if _as_floats(edited.value) is not None else None
    reshaped = next((effect for effect in changed if effect.kind == "shape"), None)
    if len(changed) == len(names):  # "all the values change" is too easy a guess
        return reshaped
    if reshaped:  # two options would be true
        return None
    changed_names = tuple(name for name, effect in zip(names, effects, strict=True) if effect.kind != "same")
    return Effect("only", changed_names, changed[0].evidence)


def _common_effect(context: DefenceContext, change: CodeChange, runs: list[CallChain]) -> Effect | None:
    """Return the effect that all the runs show. For a change of values half suffice, if the rest are unchanged."""
    effects: list[Effect] = []
    changed: list[Effect] = []
    for run in sorted((run for run in runs if run.reaches(change)), key=lambda run: run.seconds):
        effect = _effect(context, change, run)
        if effect is None:
            return None
        effects.append(effect)
        if effect.kind != "same":
            changed.append(effect)
        if len(set(changed)) > 1:
            return None
    agreeing = changed or effects
    needed = len(runs) / 2 if changed and changed[0].kind in ("values", "other") else len(runs)
    return agreeing[0] if len(agreeing) >= max(needed, 2) else None


def _possible_effects(context: DefenceContext, run: CallChain) -> Iterator[Effect]:
    yield from (Effect("same"), Effect("raises"))
    if names := _result_names(run):
        subsets = [subset for count in range(1, len(names)) for subset in combinations(names, count)]
        others = [*(Effect("only", subset) for subset in subsets), Effect("shape")]
        yield from context.random.sample(others, len(others))
    elif _maps_arrays_to_numbers(run):
        yield from (Effect("values"), Effect("shape"))
    else:
        yield Effect("other")


def _question(context: DefenceContext, change: CodeChange, runs: list[CallChain]) -> CandidateQuestion | None:
    effect = _common_effect(context, change, runs)
    if not (effect and effect.evidence and _is_worth_asking(change, effect)):
        return None

    def holds(baseline: Baseline) -> bool | None:
        effects = [_effect(context, change, run) for run in baseline.runs_like(runs[0]) if run.reaches(change)]
        allowed = {effect, Effect("same")} if effect.kind in ("values", "other", "only") else {effect}
        if any(other and other not in allowed for other in effects):
            return False
        return effect in effects if effects and None not in effects else None

    others = [other.option for other in _possible_effects(context, runs[0])]
    explanation = [effect.evidence]
    if effect.names:
        explanation.insert(0, message("defence-only-seen", name=effect.names[0]))
    return make_candidate(
        "edit",
        [change],
        [change.describe("defence-suppose"), message("defence-what-then", function=runs[0].name)],
        pick_options(context, effect.option, others),
        effect.option,
        explanation,
        holds,
    )
