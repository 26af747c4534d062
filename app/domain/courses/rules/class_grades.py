"""Grade many students on many items, with a fixed number of queries."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.grouping import group_by
from app.domain.courses.items.kinds import StoredRow
from app.domain.courses.items.listing import stored_adjustments
from app.domain.courses.items.models import Adjustment, Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Course, Membership
from app.domain.courses.rules.grades import Grade, grade_of
from app.domain.courses.rules.in_effect import NEVER, RulesInEffect, rules_in_effect

FEW_STUDENTS = 100  # a query names this many, whatever the size of the class


class Cohort(NamedTuple):
    """What decides a student's rules, apart from their adjustments."""

    section_id: int | None = None
    dropped: bool = False

    def rules(self, item: Item, now: datetime, adjustment: Adjustment | None = None) -> RulesInEffect:
        return rules_in_effect(item, now, adjustment, section_id=self.section_id, dropped=self.dropped)


def ids_to_query(course: Course, user_ids: Collection[int] | None) -> Collection[int] | None:
    """Return the ids to filter a query by, or None where they are most of the class: reading all is then quicker."""
    if user_ids is None or len(user_ids) <= FEW_STUDENTS:
        return user_ids
    class_size = db.session.execute(student_user_ids(course.id).with_only_columns(sa.func.count())).scalar_one()
    return None if len(user_ids) > class_size / 2 else user_ids


def _cohorts(course: Course, user_ids: Collection[int] | None) -> dict[int, Cohort]:
    """Return each student's cohort. One person who is asked for alone need not be a student."""
    if user_ids is not None and len(user_ids) == 1:
        member = db.session.get(Membership, (course.id, *user_ids))  # it is usually loaded already
        return dict.fromkeys(user_ids, Cohort(member.section_id, bool(member.dropped_at)) if member else Cohort())
    query = student_user_ids(course.id, with_dropped=user_ids is not None)
    rows = db.session.execute(query.add_columns(Membership.section_id, Membership.dropped_at))
    cohorts = {user_id: Cohort(section_id, bool(dropped_at)) for user_id, section_id, dropped_at in rows}
    return cohorts if user_ids is None else {user_id: cohorts[user_id] for user_id in user_ids if user_id in cohorts}


def _read_work(items: Sequence[Item], user_ids: Collection[int] | None) -> Iterator[StoredRow]:
    db.session.flush()
    for kind, of_kind in group_by(items, lambda item: item.type).items():
        yield from kind.read_work(of_kind, user_ids)


class _ItemGrader:
    """Grades one item for students who have the same rules. Those who did the same work on time share a `Grade`."""

    def __init__(self, rules: RulesInEffect) -> None:
        self.rules = rules
        self.deadline = (rules.closes_at or NEVER).astimezone(UTC).replace(tzinfo=None)
        self.without_work = grade_of(rules, ())
        self.by_work: dict[object, Grade] = {}

    def grade(self, rows: list[StoredRow]) -> Grade:
        key: tuple[Any, ...] = ()
        for row in rows:
            key += row[2:] if row[2] > self.deadline else row[3:]  # the time matters only if it is late
        if (grade := self.by_work.get(key)) is None:
            row_type = self.rules.item.type.row_type
            work = [row_type(row[2].replace(tzinfo=UTC), *row[3:]) for row in rows]
            grade = self.by_work[key] = grade_of(self.rules, work)
        return grade


def _grade_among(grades: dict[int, Grade], item: Item) -> Grade:
    """Return the item's grade. A child's is in its parent's, and a student who was not given it is excused from it."""
    if not item.parent_id:
        return grades[item.id]
    parent = grades[item.parent_id]
    return parent.children.get(item.id) or grade_of(replace(parent.rules.for_child(item), excused=True), ())


def grade_items(
    course: Course,
    items: Sequence[Item],
    user_ids: Collection[int] | None = None,
    *,
    now: datetime | None = None,
    ignore_already_seen: bool = False,
) -> dict[int, dict[int, Grade]]:
    """Return the grades by user id and item id, of these students or else of the whole class.

    With `ignore_already_seen`, the keys and scores that a student was shown under earlier rules are ignored.
    """
    now = now or utcnow()
    if any(item.parent_id for item in items):
        graded = list(dict.fromkeys(item.parent or item for item in items))
        through_parents = grade_items(course, graded, user_ids, now=now, ignore_already_seen=ignore_already_seen)
        return {
            user_id: {item.id: _grade_among(by_item, item) for item in items}
            for user_id, by_item in through_parents.items()
        }
    cohorts = _cohorts(course, user_ids)
    queried_ids = ids_to_query(course, user_ids)
    items_by_id = {item.id: item for item in items}
    of_cohort = {
        cohort: {item.id: _ItemGrader(cohort.rules(item, now)) for item in items} for cohort in set(cohorts.values())
    }
    graders = {user_id: of_cohort[cohort].copy() for user_id, cohort in cohorts.items()}
    for (item_id, user_id), adjustment in stored_adjustments(items, queried_ids).items():
        if user_id in cohorts:
            rules = cohorts[user_id].rules(items_by_id[item_id], now, adjustment)
            if ignore_already_seen:
                rules = replace(rules, saw_key_at=None, saw_score=False)
            graders[user_id][item_id] = _ItemGrader(rules)

    grades = {
        user_id: {item_id: grader.without_work for item_id, grader in by_item.items()}
        for user_id, by_item in graders.items()
    }
    for (item_id, user_id), rows in groupby(_read_work(items, queried_ids), itemgetter(0, 1)):
        if user_id in grades:
            grades[user_id][item_id] = graders[user_id][item_id].grade(list(rows))
    return grades
