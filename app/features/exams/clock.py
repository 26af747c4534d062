"""When a student's attempt at an exam ends. It is derived on each read, so nothing has to run at that moment."""

from datetime import datetime, timedelta
from typing import Protocol

from app.domain.courses.rules.in_effect import NEVER, RulesInEffect
from app.domain.work.attempts.models import GRACE


class Timed(Protocol):
    @property
    def ends_at(self) -> datetime | None: ...

    @property
    def handed_in_at(self) -> datetime | None: ...


def window_end(rules: RulesInEffect) -> datetime:
    """Return the last moment at which the student's window takes a save."""
    closes_at = rules.closes_at
    if closes_at and not (closes_at.second or closes_at.microsecond):  # the rules take all of that minute
        closes_at += GRACE
    return min(closes_at or NEVER, rules.released_at or NEVER)


def end_of(attempt: Timed, rules: RulesInEffect) -> datetime:
    """Return when the attempt stops taking saves, which is `GRACE` after its clock reaches zero."""
    return min((attempt.ends_at or rules.now) + timedelta(minutes=rules.extra_minutes), window_end(rules))


def shown_end(attempt: Timed, rules: RulesInEffect) -> datetime:
    """Return when the student's clock reaches zero."""
    return end_of(attempt, rules) - GRACE


def is_running(attempt: Timed, rules: RulesInEffect) -> bool:
    return rules.accepting and rules.now < min(end_of(attempt, rules), attempt.handed_in_at or NEVER)
