"""When a student's attempt at an exam ends. It is derived on each read, so nothing has to run at that moment."""

from datetime import datetime, timedelta
from typing import Protocol

from app.domain.courses.rules.in_effect import NEVER, RulesInEffect
from app.domain.work.attempts.models import GRACE


class Timed(Protocol):
    @property
    def ends_at(self) -> datetime | None: ...

    @property
    def is_handed_in(self) -> bool: ...


def window_end(rules: RulesInEffect) -> datetime:
    """Return the last moment at which the student's window takes a save."""
    closes_at = rules.closes_at
    if closes_at and not (closes_at.second or closes_at.microsecond):  # the rules take all of that minute
        closes_at += GRACE
    return min(closes_at or NEVER, rules.released_at or NEVER)


def end_of(attempt: Timed, rules: RulesInEffect) -> datetime:
    """Return when the attempt stops taking saves. The student's clock reaches zero `GRACE` before that."""
    ends_at = attempt.ends_at or rules.now
    if attempt.is_handed_in:
        return ends_at
    return min(ends_at + timedelta(minutes=rules.extra_minutes), window_end(rules))


def is_running(attempt: Timed, rules: RulesInEffect) -> bool:
    return not attempt.is_handed_in and rules.accepting and rules.now < end_of(attempt, rules)


def shown_end(attempt: Timed, rules: RulesInEffect) -> datetime:
    return end_of(attempt, rules) - (timedelta() if attempt.is_handed_in else GRACE)
