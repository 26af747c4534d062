"""Change rules, and log each change."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from app.audit.log import assign, record
from app.courses.items import course_items, hold_items
from app.courses.members import enrol
from app.courses.models import ITEM_MOMENTS, Adjustment, Course, Item, Kind, Membership, Role
from app.courses.terms import days_later
from app.database import db, insert, locked, utcnow
from app.live.running import is_released, notify_phones

COURSE_RULES = ("timezone", "scale", "class_list_only", "draw_blocks", "participation_credit")
# What a copy for the next term leaves behind.
OF_THIS_TERM = {"id", "course_id", "live_round", "live_voting", "counted_round", "release_is_planned"}


def key_is_out(item: Item) -> bool:
    """For the whole class. One exercise's solution solves much of the others, so it waits for all of the lesson's."""
    together: Iterable[Item] = [item]
    if item.kind == Kind.CODE:
        exercises = sa.select(Item).filter_by(course_id=item.course_id, lesson_id=item.lesson_id, kind=Kind.CODE)
        together = db.session.scalars(exercises.filter_by(withdrawn_at=None))
    return all(map(is_released, together))


def set_rules(by: Membership, items: Sequence[Item], rules: Mapping[str, Any]) -> None:
    hold_items(*items)
    for item in items:
        applicable = {name: value for name, value in rules.items() if name != "live" or item.kind != Kind.CODE}
        if changes := assign(item, applicable):
            record(by, "rules-changed", changes, item=item)
    notify_phones(by.course)


def adjust(by: Membership, item: Item, student_id: int, values: Mapping[str, Any], reason: str) -> None:
    db.session.execute(insert(Adjustment).values(item_id=item.id, user_id=student_id).on_conflict_do_nothing())
    adjustment = db.session.scalars(locked(sa.select(Adjustment).filter_by(item_id=item.id, user_id=student_id))).one()
    if changes := assign(adjustment, values):
        adjustment.reason = reason
        record(by, "student-adjusted", changes, item=item, student_id=student_id, reason=reason)


def copy_course(by: Membership, name: str, days: int) -> Membership:
    """A course with the same lessons, rules and rubrics, and no people but its instructor."""
    original = by.course
    copy = Course(name=name, **{rule: getattr(original, rule) for rule in COURSE_RULES})
    db.session.add(copy)
    instructor = enrol(copy, by.user, Role.INSTRUCTOR)
    for item in course_items(original):
        if item.withdrawn_at:
            continue
        fields = {
            column.key: getattr(item, column.key) for column in Item.__table__.c if column.key not in OF_THIS_TERM
        }
        fields |= {moment: days_later(fields[moment], days, original.zone) for moment in ITEM_MOMENTS}
        # A release that was made by hand belongs to the class that has answered.
        if not item.release_is_planned or fields["released_at"] <= utcnow():
            fields["released_at"] = None
        db.session.add(Item(course_id=copy.id, **fields))
    record(instructor, "course-copied", {"name": (original.name, name)})
    return instructor
