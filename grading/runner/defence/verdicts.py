"""Questions on a function that several checks judge: which check an edit breaks, or which edit breaks a check."""

from collections.abc import Generator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from grading.reports import message
from grading.reports.report import Message
from grading.runner.defence.candidates import (
    MAX_OPTIONS,
    CandidateQuestion,
    Search,
    interleave_by_answer,
    make_candidate,
    pick_options,
)
from grading.runner.defence.context import Baseline, CallChain, DefenceContext
from grading.runner.defence.outline import CodeChange
from grading.runner.execution.failures import CallFailure, Failure
from grading.runner.judges.checks import CasesByCheck, Check
from grading.runner.judges.outcomes import OutcomesByCheck

SCREENING_SECONDS = 0.6
TRIES = 6
MAX_CHECK_SECONDS = 0.6  # for all of a check's cases; slower code gets other kinds of question

Group = list[Check[Any]]  # checks that call the same functions


@dataclass(frozen=True)
class _Verdicts:
    """The outcomes of a group's checks, in order, on edited code."""

    outcomes: OutcomesByCheck

    def passes(self, check: Check[Any]) -> bool:
        return not any(outcome.failure for outcome in self.outcomes[check])

    def failures(self, check: Check[Any]) -> list[Failure]:
        return [outcome.failure for outcome in self.outcomes[check] if outcome.failure and outcome.is_wrong]

    def clearly_fails(self, check: Check[Any]) -> bool:
        return len(self.failures(check)) >= 0.6 * len(self.outcomes[check])

    @property
    def all_pass(self) -> bool:
        return all(map(self.passes, self.outcomes))

    @property
    def passed_before(self) -> Group:
        """The checks that pass before the first that fails. A later one may pass by luck, and is no fair option."""
        earlier = takewhile(lambda check: not self.failures(check), self.outcomes)
        return [check for check in earlier if self.passes(check)]

    @property
    def first_failing(self) -> Check[Any] | None:
        return next((check for check in self.outcomes if self.failures(check)), None)


class _GroupRunner:
    """Runs the checks of one group on changed code."""

    def __init__(self, context: DefenceContext, group: Group) -> None:
        self.context = context
        self.group = group
        self._known: dict[tuple[CodeChange, int], _Verdicts | None] = {}

    def judge(self, change: CodeChange, baseline: Baseline, cases: CasesByCheck) -> _Verdicts | None:
        """Return the verdicts, or None if the edited code gives no answer on some case, which fails every check."""
        slowest = max(
            CallChain(baseline.passed[check, case].calls).time_limit for check in cases for case in cases[check]
        )
        runner = self.context.start(slowest, change.edits)
        outcomes: OutcomesByCheck = {check: [] for check in cases}
        for check, drawn in cases.items():
            for case in drawn:
                outcome = runner.judge(check, case)
                outcomes[check].append(outcome)
                if isinstance(outcome.failure, CallFailure) and outcome.failure.message.id != "not-finite":
                    return None
        return _Verdicts(outcomes)

    def graded(self, change: CodeChange, baseline: Baseline) -> _Verdicts | None:
        """Return the verdicts on all the graded cases."""
        key = (change, id(baseline))
        if key not in self._known:
            cases = {check: baseline.cases[check] for check in self.group}
            self._known[key] = self.judge(change, baseline, cases) if all(map(baseline.passes, self.group)) else None
        return self._known[key]

    def screen(self) -> Generator[None, None, dict[CodeChange, _Verdicts]]:
        """Judge as many edits as time allows, on each check's quickest case, yielding between them."""
        context = self.context
        baseline = context.first
        runs = {
            (check, case): CallChain(outcome.calls)
            for (check, case), outcome in baseline.passed.items()
            if check in self.group
        }
        quickest = {
            check: [min(baseline.cases[check], key=lambda case: runs[check, case].seconds)] for check in self.group
        }
        changes = [change for change in context.outline.changes if all(run.reaches(change) for run in runs.values())]
        found = {}
        deadline = context.spent + SCREENING_SECONDS
        for change in context.random.sample(changes, len(changes)):
            if verdicts := self.judge(change, baseline, quickest):
                found[change] = verdicts
            if context.spent > deadline:
                break
            yield None
        return found


def search(context: DefenceContext) -> Search:
    for group in _groups(context.first):
        group_runner = _GroupRunner(context, group)
        screened = yield from group_runner.screen()
        # If one check is always the first to fail, as a strict one before a lenient one is, there is nothing to ask.
        if len({verdicts.first_failing for verdicts in screened.values()} - {None}) < 2:
            continue
        # The first check is the easiest to break, so the key's place is drawn first, and a change is sought for it.
        option_count = min(len(group), MAX_OPTIONS - 1)  # of checks; the last option is "none"
        place = context.random.randrange(option_count + 1)
        breaking = []
        fitting: list[tuple[Check[Any] | None, float, CodeChange]] = []
        for change, verdicts in screened.items():
            if verdicts.first_failing:
                breaking.append((verdicts.first_failing, _interest(change), change))
                if place < option_count and len(verdicts.passed_before) >= place:
                    fitting.append(breaking[-1])
            elif place == option_count and change.nature == "mirror" and verdicts.all_pass:
                fitting.append((None, 0, change))
        which_check = (
            _which_check(group_runner, change, place) for change in interleave_by_answer(context, fitting)[:TRIES]
        )
        which_change = (
            _which_change(group_runner, change, screened) for change in interleave_by_answer(context, breaking)[:TRIES]
        )
        for questions in context.random.sample([which_check, which_change], 2):
            yield from questions


def _groups(baseline: Baseline) -> list[Group]:
    by_functions: dict[frozenset[str], Group] = {}
    for check in filter(baseline.passes, baseline.cases):
        runs = [CallChain(baseline.passed[check, case].calls) for case in baseline.cases[check]]
        if all(run.calls for run in runs) and sum(run.seconds for run in runs) <= MAX_CHECK_SECONDS:
            functions = frozenset(call.function for run in runs for call in run.calls)
            by_functions.setdefault(functions, []).append(check)
    return [group for group in by_functions.values() if len(group) > 1]


def _interest(change: CodeChange) -> float:
    """Rate an edit lower in a function's last lines, where the variable's name nearly gives the check away."""
    return 2 * min(change.span[1] - change.line, 5) / 5 - len(change.old) / 60


def _option(check: Check[Any] | None) -> Message:
    return message("defence-check", check=check.id) if check else message("defence-no-check")


def _which_check(group_runner: _GroupRunner, change: CodeChange, place: int) -> CandidateQuestion | None:
    """Ask which check is the first to fail after the edit, with the key at `place` pick_options the options."""
    group = group_runner.group
    verdicts = group_runner.graded(change, group_runner.context.first)
    if verdicts is None:
        return None
    key = verdicts.first_failing
    count = min(len(group), MAX_OPTIONS - 1)
    is_fair = (place < count and verdicts.clearly_fails(key)) if key else place == count
    if not is_fair or len(verdicts.passed_before) < place:
        return None
    above = sorted(group_runner.context.random.sample(verdicts.passed_before, place), key=group.index)
    below = [check for check in group if check is not key and check not in above]
    listed = [*above, *filter(None, [key]), *below][:count]

    def holds(baseline: Baseline) -> bool | None:
        repeated = group_runner.graded(change, baseline)
        if repeated is None:
            return None
        first = next((check for check in listed if not repeated.passes(check)), None)
        return first is key and (key is None or bool(repeated.failures(key)))

    explanation = [message("defence-all-passed")]
    if key:
        explanation = [message("defence-check-failed", check=key.id), verdicts.failures(key)[0].message]
    prompt = [change.describe("defence-suppose"), message("defence-which-check")]
    return make_candidate(
        "check", [change], prompt, [*map(_option, listed), _option(None)], _option(key), explanation, holds
    )


def _which_change(
    group_runner: _GroupRunner, key: CodeChange, screened: dict[CodeChange, _Verdicts]
) -> CandidateQuestion | None:
    """Ask which of three edits makes a given check fail."""
    context = group_runner.context
    verdicts = group_runner.graded(key, context.first)
    check = verdicts.first_failing if verdicts else None
    if not (verdicts and check and verdicts.clearly_fails(check)):
        return None
    # A fair wrong option is an obvious fault that breaks a later check: one that breaks none may just be lucky.
    harmful = [change for change, found in screened.items() if check in found.passed_before and found.first_failing]
    harmful = [change for change in harmful if change.nature == "plain" or not change.new]
    others: list[CodeChange] = []
    for change in sorted(harmful, key=lambda change: context.random.random() + len(change.old) / 60)[:8]:
        if len(others) < 2 and all(change.line != taken.line for taken in (key, *others)):
            found = group_runner.graded(change, context.first)
            if found and check in found.passed_before:
                others.append(change)
    if len(others) < 2:
        return None

    def holds(baseline: Baseline) -> bool | None:
        of_key, *of_others = [group_runner.graded(change, baseline) for change in (key, *others)]
        if of_key is None or None in of_others:
            return None
        return bool(of_key.failures(check)) and all(found and found.passes(check) for found in of_others)

    answer = key.describe("defence-option")
    return make_candidate(
        "culprit",
        [key, *others],
        [message("defence-which-change", check=check.id)],
        pick_options(context, answer, [change.describe("defence-option") for change in others]),
        answer,
        [message("defence-culprit-seen", line=key.line), verdicts.failures(check)[0].message],
        holds,
    )
