"""Record the calls that the checks make of a passing submission, and repeat them with an edit or another input."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any

from grading.runner.defence.outline import CodeChange, CodeOutline
from grading.runner.execution.calls import Call
from grading.runner.execution.failures import Failure
from grading.runner.execution.replies import WatchedValues
from grading.runner.execution.session import Edit
from grading.runner.judges.checks import Case, CasesByCheck, Check, generate_cases
from grading.runner.judges.experiments import Experiments
from grading.runner.judges.harness import Harness
from grading.runner.judges.outcomes import CaseOutcome
from grading.runner.judges.scoring import draw_all
from grading.runner.judges.seeds import CODE_SEED
from grading.sandbox import wire

SMALL_CASES = 3
CALL_SECONDS = 8.0
SECONDS_PER_FUNCTION = 0.8  # in one baseline; after that, MIN_RUNS will do
MIN_RUNS = 2
MAX_RUNS = 12


@dataclass(frozen=True)
class Argument:
    """A positional argument of one of a run's calls."""

    function: str
    name: str
    call_index: int
    position: int


@dataclass(eq=False)
class CallChain:
    """One call of a function, or the calls that make an object and use it."""

    calls: list[Call]

    @property
    def name(self) -> str:
        return self.calls[-1].name

    @property
    def value(self) -> Any:
        return self.calls[-1].value

    @property
    def failure(self) -> Failure | None:
        return self.calls[-1].failure

    @property
    def seconds(self) -> float:
        return sum(call.facts.seconds for call in self.calls)

    @property
    def time_limit(self) -> float:
        """The seconds allowed for repeating this run with a change."""
        return 3 * self.seconds + 0.02

    @cached_property
    def seen(self) -> dict[int, WatchedValues]:
        """The values of each watched expression over all the calls, by node."""
        found: dict[int, WatchedValues] = {}
        for call in self.calls:
            for node, seen in call.facts.seen.items():
                if earlier := found.get(node):
                    shape = seen.shape if seen.shape == earlier.shape else None
                    later = {"count": earlier.count + seen.count, "spelled": earlier.spelled + seen.spelled}
                    seen = earlier.model_copy(update=later | {"shape": shape})
                found[node] = seen
        return found

    def argument_value(self, argument: Argument) -> Any:
        return (self.calls[argument.call_index].arguments or ())[argument.position]

    def reaches(self, change: CodeChange) -> bool:
        """Whether the code that the change edits was executed."""
        return any(part in self.seen for part in change.parts)


@dataclass
class Baseline:
    """What the code does, unchanged, on the cases of one seed."""

    cases: CasesByCheck
    runs: dict[tuple[Any, ...], list[CallChain]] = field(default_factory=lambda: defaultdict(list))  # by `_signature`
    passed: dict[tuple[Check[Any], Case], CaseOutcome] = field(default_factory=dict)

    def runs_like(self, run: CallChain) -> list[CallChain]:
        return self.runs.get(_signature(run), [])

    def passes(self, check: Check[Any]) -> bool:
        return all((check, case) in self.passed for case in self.cases[check])


class DefenceContext(Experiments):
    """Experiments on a passing submission."""

    def __init__(self, harness: Harness, source: str, budget: float) -> None:
        super().__init__(harness, source, budget)
        self.random = random.Random(self.seed)
        self._source = source

    @cached_property
    def outline(self) -> CodeOutline:
        return CodeOutline.from_reply(self.session.analyse_code("outline"), self._source)

    @cached_property
    def first(self) -> Baseline:
        """The baseline on which questions are found."""
        return self._record(self.cases, self.seed)

    @cached_property
    def second(self) -> Baseline:
        """The baseline on which a question's key must also hold."""
        return self.baseline(self.seed + 1)

    def baseline(self, seed: int) -> Baseline:
        """Return the baseline on the cases of another seed."""
        return self._record(draw_all(list(self.cases), seed), seed)

    def rerun(
        self,
        run: CallChain,
        seconds: float,
        *,
        edits: Sequence[Edit] = (),
        altering: tuple[Argument, Callable[[Any], Any]] | None = None,
        watch: str = "",
        seed_offset: int = 0,
    ) -> CallChain:
        """Repeat the run's calls until one fails. `altering` is an argument, and the function that alters it."""
        self.start(seconds, edits, watch)
        repeated: dict[Call | None, Call] = {}
        for index, original in enumerate(run.calls):
            arguments = original.arguments
            if altering and arguments:
                argument, alter = altering
                if argument.call_index == index:
                    position = argument.position
                    arguments = (*arguments[:position], alter(arguments[position]), *arguments[position + 1 :])
            owner = repeated.get(original.owner)
            call = Call(
                original.function, arguments, original.keywords, original.member, original.stays_in_sandbox, owner
            )
            repeated[original] = call
            with suppress(Failure):
                self.session.run(call, seed=CODE_SEED + seed_offset)
            if call.failure:
                break
        return CallChain(list(repeated.values()))

    def arguments(self, run: CallChain) -> Iterator[Argument]:
        """Yield the arguments that the student's signatures name, of the functions that the run calls once."""
        called = [call.name for call in run.calls]
        parameters = self.outline.parameters
        for index, call in enumerate(run.calls):
            if called.count(call.name) == 1:
                names = parameters.get(call.name) or parameters.get(f"{call.name}.__init__", [])
                for position, name in enumerate(names[: len(call.arguments or ())]):
                    yield Argument(call.name, name, index, position)

    def _record(self, cases: CasesByCheck, seed: int) -> Baseline:
        baseline = Baseline(cases)
        known: set[bytes] = set()
        seconds: dict[str, float] = defaultdict(float)
        counts: Counter[str] = Counter()
        for checks, shared_cases in _group_by_cases(cases, seed):
            functions: set[str] = set()
            for case in shared_cases:
                if any(seconds[name] > SECONDS_PER_FUNCTION and counts[name] >= MIN_RUNS for name in functions):
                    break
                runner = self.start(CALL_SECONDS, watch="values")
                for check in checks:
                    outcome = runner.judge(check, case)
                    if outcome.failure:
                        continue
                    baseline.passed[check, case] = outcome
                    for run in _repeatable_runs(outcome.calls):
                        key = _encoded(run)
                        if key not in known and len(baseline.runs_like(run)) < MAX_RUNS:
                            known.add(key)
                            baseline.runs[_signature(run)].append(run)
                            functions.add(run.name)
                            seconds[run.name] += run.seconds
                            counts[run.name] += 1
        return baseline


def _group_by_cases(cases: CasesByCheck, seed: int) -> Iterator[tuple[list[Check[Any]], list[Case]]]:
    """Yield the checks that share cases, with those cases. Graded and small ones alternate, as slow code runs few."""
    for generator in dict.fromkeys(check.cases for check in cases):
        checks = [check for check in cases if check.cases == generator]
        graded = cases[checks[0]]
        if seed % 2:  # so that the two baselines begin with different kinds of case
            graded = graded[-1:] + graded[:-1]
        small = generate_cases(checks[0].small, seed) if checks[0].small else []
        small = small[:: max(len(small) // SMALL_CASES, 1)][:SMALL_CASES]
        yield checks, [case for pair in zip_longest(graded, small) for case in pair if case]


def _repeatable_runs(calls: list[Call]) -> Iterator[CallChain]:
    """Yield the runs that take and return plain data, and so can be repeated without the check that made them."""
    # A test first gets a handle to the function, and then calls the handle.
    handles = [call.value for call in calls if call.test_operation == "get" and isinstance(call.value, wire.Handle)]
    for index, call in enumerate(calls):
        target, *arguments = call.arguments or (None,)
        if call.test_operation == "call" and isinstance(target, wire.Handle) and target in handles:
            call = replace(call, arguments=tuple(arguments), test_operation="")
        if call.test_operation or call.stays_in_sandbox or call.failure or call.value is None:
            continue
        chain = (
            [earlier for earlier in calls[: index + 1] if earlier.stays_in_sandbox or earlier.owner]
            if call.owner
            else [call]
        )
        values = [call.value, *(value for link in chain for value in link.all_arguments)]
        if not any(isinstance(value, wire.Handle | wire.Opaque) for value in values):
            yield CallChain(chain)


def _signature(run: CallChain) -> tuple[Any, ...]:
    return tuple((call.name, len(call.arguments or ()), *call.keywords) for call in run.calls)


def _encoded(run: CallChain) -> bytes:
    calls = [[call.name, call.arguments, call.keywords] for call in run.calls]
    return wire.encode(calls, lambda _callback: 0, exact=True)
