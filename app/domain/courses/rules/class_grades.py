"""Grade many students on many items, with a fixed number of queries."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import starmap
from typing import Any, NamedTuple

from app.core.database import db, utcnow
from app.domain.courses.items.listing import stored_adjustments
from app.domain.courses.items.models import Adjustment, Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Course, Membership
from app.domain.courses.rules.grades import Grade, grade_of
from app.domain.courses.rules.in_effect import NEVER, RulesInEffect, rules_in_effect

# For more students than this, reading the whole class is quicker than naming each.
MAX_IDS_IN_QUERY = 500

# One student's rows on one item, oldest first, each with the fields of its kind's `row_type`.
StudentWork = list[Sequence[Any]]


class Cohort(NamedTuple):
    """What decides a student's rules, apart from their adjustments."""

    section_id: int | None = None
    dropped: bool = False

    def rules(self, item: Item, now: datetime, adjustment: Adjustment | None = None) -> RulesInEffect:
        return rules_in_effect(item, now, adjustment, section_id=self.section_id, dropped=self.dropped)


def ids_to_query(user_ids: Collection[int] | None) -> Collection[int] | None:
    """Return the ids to filter a query by, or None to read the whole class."""
    return user_ids if user_ids is not None and len(user_ids) <= MAX_IDS_IN_QUERY else None


def _cohorts(course: Course, user_ids: Collection[int] | None) -> dict[int, Cohort]:
    """Return each student's cohort. One person who is asked for alone need not be a student."""
    if user_ids is not None and len(user_ids) == 1:
        member = db.session.get(Membership, (course.id, *user_ids))  # it is usually loaded already
        return dict.fromkeys(user_ids, Cohort(member.section_id, bool(member.dropped_at)) if member else Cohort())
    query = student_user_ids(course.id, with_dropped=user_ids is not None)
    rows = db.session.execute(query.add_columns(Membership.section_id, Membership.dropped_at))
    cohorts = {user_id: Cohort(section_id, bool(dropped_at)) for user_id, section_id, dropped_at in rows}
    return cohorts if user_ids is None else {user_id: cohorts[user_id] for user_id in user_ids if user_id in cohorts}


def _read_work(items: Sequence[Item], user_ids: Collection[int] | None) -> dict[int, dict[int, StudentWork]]:
    """Return the work by item id and user id. It takes one query for each kind."""
    item_ids = defaultdict(list)
    for item in items:
        item_ids[item.type].append(item.id)
    work: dict[int, dict[int, StudentWork]] = defaultdict(lambda: defaultdict(list))
    db.session.flush()
    for kind, ids in item_ids.items():
        query = kind.work_query()
        query = query.where(query.selected_columns.item_id.in_(ids))
        if user_ids is not None:
            query = query.where(query.selected_columns.user_id.in_(user_ids))
        for row in db.session.connection().execute(query).all():
            work[row[0]][row[1]].append(row[2:])
    return work


def _grade(rules: RulesInEffect, work: StudentWork) -> Grade:
    return grade_of(rules, list(starmap(rules.item.type.row_type, work)))


def _grade_cohort(rules: RulesInEffect, user_ids: list[int], work: dict[int, StudentWork]) -> Iterator[Grade]:
    """Grade students who have the same rules. Those who did the same work on time share one `Grade`."""
    by_work: dict[object, Grade] = {}
    deadline = rules.closes_at or NEVER
    for user_id in user_ids:
        rows = work[user_id]
        key = tuple([row if row[0] > deadline else row[1:] for row in rows])  # the time matters only if it is late
        if (grade := by_work.get(key)) is None:
            grade = by_work[key] = _grade(rules, rows)
        yield grade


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
    cohorts = _cohorts(course, user_ids)
    work = _read_work(items, ids_to_query(user_ids))
    members = defaultdict(list)
    for user_id, cohort in cohorts.items():
        members[cohort].append(user_id)

    grades: dict[int, dict[int, Grade]] = {user_id: {} for user_id in cohorts}
    items_by_id = {item.id: item for item in items}
    for item_id, item in items_by_id.items():
        for cohort, ids in members.items():
            for user_id, grade in zip(ids, _grade_cohort(cohort.rules(item, now), ids, work[item_id]), strict=True):
                grades[user_id][item_id] = grade

    for (item_id, user_id), adjustment in stored_adjustments(items, ids_to_query(user_ids)).items():
        if user_id in cohorts:
            rules = cohorts[user_id].rules(items_by_id[item_id], now, adjustment)
            if ignore_already_seen:
                rules = replace(rules, saw_key_at=None, saw_score=False)
            grades[user_id][item_id] = _grade(rules, work[item_id][user_id])
    return grades
