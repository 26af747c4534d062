"""Who is sitting an exam, and the time that staff give back after an outage."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

import sqlalchemy as sa
from flask_babel import _

from app.core.audit import record, set_and_diff
from app.core.database import db, utcnow
from app.core.refusal import Refusal
from app.domain.courses.items.listing import stored_adjustments
from app.domain.courses.items.models import Adjustment, Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.changing import blank_adjustment, changing_rules
from app.domain.courses.rules.in_effect import NEVER, RulesInEffect, rules_in_effect
from app.domain.work.attempts.models import GRACE
from app.features.exams.clock import is_running, shown_end
from app.features.exams.models import ExamAttempt, ExamSave
from app.features.exams.queries import attempts_by_student

TIME_ADDED = "exam-time-added"
MINUTE = timedelta(minutes=1)


class SeatState(StrEnum):
    SITTING = "sitting"
    HANDED_IN = "handed-in"
    TIMED_OUT = "timed-out"
    NOT_BEGUN = "not-begun"


@dataclass(frozen=True)
class Seat:
    """One student's place in an exam."""

    user_id: int
    rules: RulesInEffect
    adjustment: Adjustment | None
    attempt: ExamAttempt | None

    @property
    def state(self) -> SeatState:
        if self.attempt is None:
            return SeatState.NOT_BEGUN
        if self.attempt.handed_in_at:
            return SeatState.HANDED_IN
        return SeatState.SITTING if is_running(self.attempt, self.rules) else SeatState.TIMED_OUT

    @property
    def end(self) -> datetime:
        """When their time is up or, if they have not begun, their window closes."""
        return shown_end(self.attempt, self.rules) if self.attempt else self.rules.closes_at or NEVER


def seats(exam: Item, section_id: int | None = None) -> Iterator[Seat]:
    now = utcnow()
    attempts = attempts_by_student(exam.id)
    adjustments = stored_adjustments([exam])
    students = student_user_ids(exam.course_id, section_id).add_columns(Membership.section_id)
    for user_id, own_section in db.session.execute(students).all():
        adjustment = adjustments.get((exam.id, user_id))
        rules = rules_in_effect(exam, now, adjustment, section_id=own_section)
        yield Seat(user_id, rules, adjustment, attempts.get(user_id))


def activity(exam: Item, user_ids: list[int]) -> dict[int, sa.Row[int, int, datetime]]:
    """Return, by student, in how many `questions` they have saved something, and when they `last` did."""
    counts = (
        sa.func.count(ExamSave.item_id.distinct()).label("questions"),
        sa.func.max(ExamSave.received_at).label("last"),
    )
    query = sa.select(ExamSave.user_id, *counts).join(Item).where(Item.parent_id == exam.id)
    rows = db.session.execute(query.where(ExamSave.user_id.in_(user_ids)).group_by(ExamSave.user_id))
    return {row.user_id: row for row in rows}


def _lost_time(seat: Seat, since: datetime) -> bool:
    """Whether an outage that began at `since` has cost the student any of their minutes."""
    rules = seat.rules
    if seat.state is SeatState.HANDED_IN or rules.upcoming or seat.end < since:
        return False
    # Whoever can still begin and have all their minutes has lost none.
    return seat.attempt is not None or seat.end < rules.now + MINUTE * ((rules.minutes or 0) + rules.extra_minutes)


def _give_time(seat: Seat, minutes: int) -> None:
    """Move the student's end, from now if it has passed, and their window with it if that would cut it short."""
    rules = seat.rules
    end = max(seat.end, rules.now) + MINUTE * minutes
    if attempt := seat.attempt:
        attempt.ends_at = max(attempt.ends_at or end, end + GRACE - MINUTE * rules.extra_minutes)
    if rules.closes_at and end > rules.closes_at:
        adjustment = seat.adjustment or blank_adjustment(rules.item, seat.user_id)
        adjustment.outage_minutes += math.ceil((end - rules.closes_at) / MINUTE)
        db.session.add(adjustment)


def _require_not_released(exam: Item) -> None:
    if rules_in_effect(exam).released_by_staff:
        raise Refusal(_("The key is out, so nobody can go on. To reopen the exam, clear its release in the settings."))


def add_time(by: Membership, exam: Item, minutes: int, since: datetime | None, section_id: int | None) -> list[int]:
    """Give the minutes to all who were sitting at `since` or later, or could not begin in time. Return their ids."""
    with changing_rules([exam]):
        _require_not_released(exam)
        affected = [seat for seat in seats(exam, section_id) if _lost_time(seat, since or seat.rules.now)]
        for seat in affected:
            _give_time(seat, minutes)
    if affected:
        changes = {"minutes_added": (None, minutes), "students": (None, len(affected))} | _postpone_release(exam)
        record(by, TIME_ADDED, changes, item_id=exam.id)
    return [seat.user_id for seat in affected]


def _postpone_release(exam: Item) -> dict[str, tuple[object, object]]:
    """Keep a planned release from cutting anyone's time short."""
    last = rules_in_effect(exam, section_id=None).last_moment_for_anyone
    planned = exam.release.released_at
    return set_and_diff(exam.release, {"released_at": max(planned, last + MINUTE)}) if planned and last else {}


def reopen(by: Membership, exam: Item, attempt: ExamAttempt, student: Membership) -> bool:
    """Take back a hand-in. The clock has gone on meanwhile. Return whether there was one."""
    with changing_rules([exam], student_id=student.user_id, reopens=True):
        _require_not_released(exam)
        changes = set_and_diff(attempt, {"handed_in_at": None})
    if changes:
        record(by, "exam-reopened", changes, item_id=exam.id, student_id=student.user_id)
    return bool(changes)
