"""Choose drawn inputs on which no honest code fails: the solution is sure of its result, and other solutions agree."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from grading.lessons.content import Judging
from grading.runner.execution.author import AuthorSandbox
from grading.runner.execution.failures import Failure
from grading.runner.execution.session import SandboxSession
from grading.runner.judges.built_in.similar.imitation import Imitator
from grading.runner.judges.built_in.similar.parts import is_numbers, parts_of
from grading.runner.judges.built_in.similar.ties import TieFinder
from grading.runner.judges.call_plans import CallPlan, run_plan
from grading.runner.judges.comparing import agree
from grading.sandbox import wire
from grading.text.tables import read_text

WANTED = 6  # for each function. Each one adds to the time that a student's code needs
NEEDED = 3
LARGE_SIZE = 2000  # values in an example, above which only the needed inputs are drawn
MAX_IMITATED = 6  # examples
TRIES = 24  # within the examples' ranges, and then as many in wider ones
MIN_CALL_SECONDS = 1
SLOWER = 3  # a call may take this many times as long as all the examples
MAX_STOPS = 2  # calls that run out of time or memory
TOTAL_SECONDS = 30
MAX_INTEGER = 2**53  # a larger one that fits in 64 bits may have overflowed
_FAILED = object()


class Solved(NamedTuple):
    plan: CallPlan
    result: Any


def similar_inputs(
    author: AuthorSandbox, examples: Sequence[Solved], settings: Judging, seed: int, seconds: float
) -> list[Solved]:
    """Return inputs like one function's examples, which took the solution `seconds`. There may be too few."""
    call_seconds = max(MIN_CALL_SECONDS, SLOWER * seconds)
    wanted = WANTED if max(example.plan.size for example in examples) <= LARGE_SIZE else NEEDED
    others = sorted(author.folder.glob("solutions/[!._]*.py"))
    with closing(_Solver(author, read_text(author.folder / "solution.py"), seed, call_seconds)) as solver:
        chosen = _choose(solver, examples, settings, np.random.default_rng(seed), wanted * (2 if others else 1))
    for file in others:
        with closing(_Solver(author, read_text(file), seed, author.exercise.limits.call_seconds)) as other:
            if other.confirms(examples[0], settings):  # or else publishing rejects it
                chosen = [solved for solved in chosen if other.confirms(solved, settings) or other.is_spent]
    return chosen[:wanted]


def defeat_a_table(results: Sequence[Any], tolerance: float) -> bool:
    """Whether drawn inputs with these results fail a table of the examples, whatever it returns for other inputs."""
    return len(results) >= NEEDED and not all(agree(result, results[0], tolerance) for result in results)


class _Solver:
    """Runs a right solution on inputs that may make it fail or never end."""

    def __init__(self, author: AuthorSandbox, source: str, seed: int, call_seconds: float) -> None:
        self.source = source
        self._author = author
        self._seed = seed
        self._call_seconds = call_seconds
        self._stops = 0
        self._seconds_before = 0.0
        self._session = self._open()

    @property
    def is_spent(self) -> bool:
        return self._stops > MAX_STOPS or self._seconds_before + self._session.seconds > TOTAL_SECONDS

    def solve(self, plan: CallPlan) -> Any:
        if self.is_spent:
            return _FAILED
        try:
            return run_plan(plan, self._session).value
        except (Failure, wire.WireError):
            if self._session.was_stopped:
                self._stops += 1
                self._seconds_before += self._session.seconds
                self._session = self._open()
            return _FAILED

    def confirms(self, solved: Solved, settings: Judging) -> bool:
        result = self.solve(solved.plan)
        return agree(result, solved.result, settings.tolerance) if settings.type == "equals" else result is not _FAILED

    def close(self) -> None:
        self._session.close()

    def _open(self) -> SandboxSession:
        session = self._author.open_session(self.source, self._seed)
        session.cut_calls_at(self._call_seconds)
        return session


def _choose(
    solver: _Solver, examples: Sequence[Solved], settings: Judging, rng: np.random.Generator, wanted: int
) -> list[Solved]:
    """Return usable inputs. Those with a result that no earlier one has come first."""

    @cache
    def ties_of(number: int) -> TieFinder:
        return TieFinder(*examples[number], solver.solve, settings.tolerance)

    def is_among(result: Any, others: Sequence[Solved]) -> bool:
        return any(agree(result, other.result, settings.tolerance) for other in others)

    new: list[Solved] = []  # unlike the examples' results too
    rare: list[Solved] = []
    repeated: list[Solved] = []
    for is_wide in (False, True):
        for number, plan in _candidates(examples, solver.source, rng, [*new, *rare, *repeated], is_wide=is_wide):
            if len(new) == wanted or solver.is_spent:
                break
            result = solver.solve(plan)
            group = repeated if is_among(result, new + rare) else rare if is_among(result, examples) else new
            if len(group) == wanted or not _is_ordinary(result, examples[number].result):
                continue
            if settings.type != "equals" or not ties_of(number).has_tie(plan, result):  # other judges accept ties
                group.append(Solved(plan, result))
        chosen = [*new, *rare, *repeated][:wanted]
        if len(new + rare) >= NEEDED or (len(chosen) == wanted and len(new + rare) > 1):
            break
    return chosen


def _candidates(
    examples: Sequence[Solved], source: str, rng: np.random.Generator, earlier: Sequence[Solved], *, is_wide: bool
) -> Iterator[tuple[int, CallPlan]]:
    """Yield inputs that have not been seen, each with the number of the example that it was made from."""
    plans = [example.plan for example in examples]
    numbers = rng.permutation(len(plans))[:MAX_IMITATED].tolist()
    imitators = {number: Imitator(plans[number], plans, source) for number in numbers}
    seen = {wire.encode(solved.plan.values, exact=True) for solved in (*examples, *earlier)}
    for turn in range(TRIES):
        number = numbers[turn % len(numbers)]
        plan = imitators[number].draw(rng, is_wide=is_wide)
        if plan and (frame := wire.encode(plan.values, exact=True)) not in seen:
            seen.add(frame)
            yield number, plan


def _is_ordinary(result: Any, example_result: Any) -> bool:
    """Whether the result can be compared, and is None, NaN or infinite only if the example's is."""

    def is_finite(value: Any) -> bool:
        return all(np.isfinite(part).all() for part in parts_of(value).values() if is_numbers(part))

    if result is _FAILED or wire.unserializable_types(result) or (result is None and example_result is not None):
        return False
    integers = (part for part in parts_of(result).values() if is_numbers(part) and np.asarray(part).dtype.kind == "i")
    if any(np.any(np.abs(part) > MAX_INTEGER) for part in integers):
        return False
    return is_finite(result) or not is_finite(example_result)
