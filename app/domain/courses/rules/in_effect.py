"""An item's rules as they apply to one student at one moment."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from app.core.database import utcnow
from app.domain.courses.items.models import Adjustment, Item
from grading.questions import Corrections

NEVER = datetime.max.replace(tzinfo=UTC)
LIVE_STATE = ("round", "voting", "counted_round")
WHOLE_CLASS = 0  # in place of a section's id: the item's own rules


def days_later(moment: datetime | None, days: float, zone: ZoneInfo) -> datetime | None:
    """Move by calendar days, keeping the local hour across a clock change."""
    if moment is None or not days:
        return moment
    return (moment.astimezone(zone) + timedelta(days=days)).astimezone(UTC)


def minutes_later(moment: datetime | None, minutes: int) -> datetime | None:
    return moment + timedelta(minutes=minutes) if moment and minutes else moment


def is_past(moment: datetime, deadline: datetime | None) -> bool:
    """Whether `moment` is after the deadline. A deadline on a whole minute includes all of that minute."""
    if deadline is None:
        return False
    return moment > deadline if deadline.second or deadline.microsecond else moment >= deadline + timedelta(minutes=1)


@dataclass(frozen=True)
class RulesInEffect:
    item: Item
    now: datetime
    corrections: Corrections
    weight: float
    attempts: int
    opens_at: datetime | None
    closes_at: datetime | None
    late_days: float
    late_penalty: float
    late_ceiling: float
    live: bool
    practice: bool
    key_at_once: bool
    skip_search: bool
    minutes: int | None
    team_size: int
    hold_key: bool
    released_at: datetime | None
    last_moment_for_anyone: datetime | None
    round: int = 0
    voting: bool = False
    counted_round: int = 1
    excused: bool = False
    override: float | None = None
    saw_key_at: datetime | None = None
    saw_score: bool = False
    ended: bool = False  # in their section's lecture
    missed_elsewhere: bool = False  # it was held in a section that they left, or that they may belong to
    dropped: bool = False
    extra_minutes: int = 0  # on the student's clock
    embargoed: bool = False  # what it shows at once, or has shown, is hidden while an exam draws on its lesson

    def _has_passed(self, moment: datetime | None) -> bool:
        return is_past(self.now, moment)

    @property
    def late_until(self) -> datetime | None:
        return days_later(self.closes_at, self.late_days, self.item.course.zone) if self.late_days else None

    @property
    def released_by_staff(self) -> bool:
        if self.released_at in (self.closes_at, self.late_until, self.last_moment_for_anyone):
            return self._has_passed(self.released_at)
        return self.released_at is not None and self.released_at <= self.now

    @cached_property
    def closed(self) -> bool:
        """Whether this student's chance has passed. Nobody answers once staff have released the key."""
        return self.ended or self.released_by_staff or self._has_passed(self.late_until or self.closes_at)

    @cached_property
    def released_to_class(self) -> bool:
        return self.released_by_staff or (not self.hold_key and self._has_passed(self.last_moment_for_anyone))

    @property
    def upcoming(self) -> bool:
        if self.closed:
            return False
        if self.live:
            return self.round == 0
        return self.opens_at is not None and self.now < self.opens_at

    @property
    def never_held(self) -> bool:
        """Whether a live item closed without being run."""
        return self.live and self.round == 0 and self.closed and not self.missed_elsewhere

    @property
    def in_rounds(self) -> bool:
        """Whether the item is live and takes answers only while a round is open."""
        return self.live and self.item.type.runs_in_rounds

    @property
    def accepting(self) -> bool:
        is_unavailable = (
            self.item.withdrawn_at or self.item.course.archived or self.item.course.closed_at or self.dropped
        )
        is_paused = self.embargoed or (self.in_rounds and not self.voting)
        return not (self.closed or self.upcoming or is_unavailable or is_paused)

    @property
    def self_study(self) -> bool:
        """Whether a student sees their score at once, and the key after their own last attempt."""
        if self.live or self.hold_key:
            return False
        return self.practice or (self.key_at_once and not self.closes_at)

    @property
    def is_like_practice(self) -> bool:
        """Whether it tells a student at once what is right, and can wait: self-study, or code with no deadline."""
        item = self.item
        return self.self_study or not (item.type.score_reveals_key or self.closes_at or item.parent_id)

    def for_child(self, child: Item, adjustment: Adjustment | None = None, *, is_open: bool = False) -> "RulesInEffect":
        """Return the rules of one of the item's children. It takes work only where the item's kind says `is_open`."""
        rules = child.rules
        return replace(
            self,
            item=child,
            corrections=child.corrections,
            weight=rules.weight,
            attempts=rules.attempts + (adjustment.extra_attempts if adjustment else 0),
            skip_search=rules.skip_search,
            excused=bool(adjustment and adjustment.excused),
            override=adjustment.override if adjustment else None,
            ended=not is_open,
            minutes=None,
        )

    def is_late(self, received_at: datetime) -> bool:
        return is_past(received_at, self.closes_at)

    def after_penalty(self, score: float, received_at: datetime) -> float:
        return score * (1 - self.penalty_at(received_at))

    def penalty_at(self, received_at: datetime) -> float:
        """Return the share of the score that work received then loses."""
        if not (self.late_penalty and self.is_late(received_at)):
            return 0.0
        ceiling = max(self.late_penalty, self.late_ceiling)
        zone = self.item.course.zone
        days = 1
        while days * self.late_penalty < ceiling and is_past(received_at, days_later(self.closes_at, days, zone)):
            days += 1
        return min(days * self.late_penalty, ceiling)


def _for_section(item: Item, section_id: int, *, waits_for_last: bool) -> dict[str, Any]:
    """Return a section's rules. A missing date comes from the item or, failing that, from the other sections."""
    rules = item.rules
    rows = item.by_section.values()
    section = item.by_section.get(section_id)
    deadlines = [row.closes_at for row in rows if row.closes_at]
    earliest = min((row.opens_at for row in rows if row.opens_at), default=None)
    closes_at = (section and section.closes_at) or rules.closes_at or max(deadlines, default=None)
    values: dict[str, Any] = {
        "opens_at": (section and section.opens_at) or rules.opens_at or earliest,
        "closes_at": closes_at,
    }
    if closes_at:
        last_deadline = max(rules.closes_at or closes_at, *deadlines, closes_at) if waits_for_last else closes_at
        values["last_moment_for_anyone"] = last_deadline
    if section and section.round:
        values |= {name: getattr(section, name) for name in (*LIVE_STATE, "ended")}
    if section and section.released_at:
        values["released_at"] = min(section.released_at, item.release.released_at or section.released_at)
    return values


def fallback_section(item: Item) -> int:
    """Return the section whose rules apply to a student in none: the one with the earliest deadline."""
    if item.rules.live:  # they are in no section's lecture
        return WHOLE_CLASS
    deadlines = {WHOLE_CLASS: item.rules.closes_at} | {key: row.closes_at for key, row in item.by_section.items()}
    return min(deadlines, key=lambda key: (deadlines[key] or NEVER, key))


def _for_student(item: Item, section_id: int | None, adjustment: Adjustment | None) -> dict[str, Any]:
    """Return the rules of the student's section, or of the earlier section whose rules they kept."""
    if adjustment and adjustment.kept_section is not None:
        section_id = adjustment.kept_section
    held_in = {row.section_id for row in item.by_section.values() if row.round}
    if section_id is None:
        return _for_section(item, fallback_section(item), waits_for_last=True) | {"missed_elsewhere": bool(held_in)}
    values = _for_section(item, section_id, waits_for_last=not item.course.keys_by_section)
    return values | {"missed_elsewhere": adjustment is not None and adjustment.missed_section in held_in}


def rules_in_effect(
    item: Item,
    now: datetime | None = None,
    adjustment: Adjustment | None = None,
    *,
    section_id: int | None = WHOLE_CLASS,
    dropped: bool = False,
) -> RulesInEffect:
    """Resolve the rules from the widest to the narrowest: the item's, the section's, then the student's exceptions.

    A `section_id` of None is for a student who is in no section.
    """
    if item.parent_id and item.parent:
        return rules_in_effect(item.parent, now, section_id=section_id, dropped=dropped).for_child(item, adjustment)
    values = item.settings
    zone = item.course.zone
    values |= {"last_moment_for_anyone": values["closes_at"], "dropped": dropped}
    if session := item.live_session:
        values |= {name: getattr(session, name) for name in LIVE_STATE}
    if item.rules.differs_by_section:
        values |= _for_student(item, section_id, adjustment)
    awaited_days = values["late_days"] + (0 if item.release.stays_out else item.longest_extension)
    last_moment = days_later(values["last_moment_for_anyone"], awaited_days, zone)
    values["last_moment_for_anyone"] = minutes_later(last_moment, item.rules.longest_extra_minutes)
    if adjustment:
        values["closes_at"] = days_later(values["closes_at"], adjustment.extra_days, zone)
        values |= {name: getattr(adjustment, name) for name in ("excused", "override", "saw_key_at", "saw_score")}
        values["attempts"] += adjustment.extra_attempts
        values["extra_minutes"] = adjustment.extra_minutes
        values["closes_at"] = minutes_later(values["closes_at"], adjustment.extra_minutes + adjustment.outage_minutes)
    return RulesInEffect(item, now or utcnow(), item.corrections, **values)
