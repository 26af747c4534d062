"""Try one check on one case."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from grading.runner.checks import Case, Check, Failure, Skip
from grading.runner.session import Call, Session
from grading.runner.submission import Listener, Submission


@dataclass(frozen=True)
class Outcome:
    case: Case
    failure: Failure | None
    calls: list[Call]

    @property
    def is_wrong(self) -> bool:
        """It failed, and not for want of something else."""
        return self.failure is not None and not isinstance(self.failure, Skip)


def draw(cases: Callable[[np.random.Generator], Iterable[Case]], seed: int) -> list[Case]:
    if not (drawn := list(cases(stream_for(cases, seed)))):
        raise ValueError("a check has no cases")
    return drawn


def stream_for(cases: Callable[[np.random.Generator], Iterable[Case]], seed: int) -> np.random.Generator:
    """One for each function, so that adding a check leaves the cases of the others as they were."""
    return np.random.default_rng([seed, zlib.crc32(getattr(cases, "__name__", "").encode())])


class Bench:
    """A submission under test. A lesson may remember what it read from one, so each variant gets its own."""

    def __init__(self, session: Session, orders: Mapping[str, Sequence[str]] | None = None) -> None:
        self.session, self.submission = session, Submission(session, orders)
        self._calls: dict[Case, list[Call]] = {}

    def judge_each(self, check: Check[Any], cases: Sequence[Case]) -> list[Outcome]:
        if check.one_call:
            listener = Listener(self.session)
            for case in cases:
                with suppress(Failure):
                    check.judge(listener, case)
            self.session.make_ahead(listener.calls)
        return [self.judge(check, case) for case in cases]

    def judge(self, check: Check[Any], case: Case) -> Outcome:
        start, failure = len(self.session.log), None
        try:
            check.judge(self.submission, case)
        except Failure as raised:
            failure = raised
        # With no call of its own, the check went by what the lesson remembered of this case.
        calls = self._calls[case] = list(dict.fromkeys(self.session.log[start:])) or self._calls.get(case, [])
        return Outcome(case, failure, calls)
