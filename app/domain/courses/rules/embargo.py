"""Hide the keys of the lessons that an exam draws on, from when it first opens until nobody can sit it.

Whole lessons are hidden, and nothing is before the exam opens: otherwise what is hidden would say what it asks.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import sqlalchemy as sa
from flask_babel import _

from app.core.database import db, utcnow
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership, Role
from app.domain.courses.rules.grades import Grade
from app.domain.courses.rules.in_effect import is_past, rules_in_effect

_PARENTS = sa.select(Item).where(Item.id.in_(sa.select(sa.orm.aliased(Item).parent_id)), ~Item.is_draft)
_OF_COURSE = _PARENTS.where(Item.course_id == sa.bindparam("course_id"))
# In any of their courses: someone who repeats a course still has last term's keys.
_OF_STUDENT = _PARENTS.join(Membership, Membership.course_id == Item.course_id).where(
    Membership.user_id == sa.bindparam("user_id"), Membership.role == Role.STUDENT
)


@dataclass(frozen=True)
class Embargo:
    lesson_ids: frozenset[str]
    snapshot_ids: frozenset[str]  # for the same question in a copy of its lesson

    def covers(self, item: Item) -> bool:
        return item.content_lesson_id in self.lesson_ids or item.snapshot_id in self.snapshot_ids


def is_under_way(parent: Item) -> bool:
    """Whether it has opened for someone, and has yet to close for everyone."""
    if parent.is_draft or parent.course.archived or parent.course.closed_at:
        return False
    now = utcnow()
    rules = rules_in_effect(parent, now, section_id=None)
    openings = [parent.rules.opens_at or now, *(section.opens_at for section in parent.by_section.values())]
    return min(filter(None, openings)) <= now and not (
        rules.released_by_staff or is_past(now, rules.last_moment_for_anyone)
    )


def _embargo(parents: sa.Select[Item], **parameters: int) -> Embargo:
    under_way = [parent for parent in db.session.scalars(parents, parameters).all() if is_under_way(parent)]
    if not under_way:
        return Embargo(frozenset(), frozenset())
    query = sa.select(Item.source_lesson_id, Item.snapshot_id)
    asked = db.session.execute(query.where(Item.parent_id.in_([parent.id for parent in under_way]))).all()
    lesson_ids = [*(parent.lesson_id for parent in under_way), *(row.source_lesson_id for row in asked)]
    return Embargo(frozenset(lesson_ids), frozenset(row.snapshot_id for row in asked))


def embargo_for(user_id: int) -> Embargo:
    """Return what is hidden from one student. Nothing is hidden from staff."""
    return _embargo(_OF_STUDENT, user_id=user_id)


def embargo_in(course_id: int) -> Embargo:
    """Return what is hidden from a whole class, as on the projector."""
    return _embargo(_OF_COURSE, course_id=course_id)


def under_embargo(grades: Mapping[int, Grade], user_id: int) -> dict[int, Grade]:
    """Return a student's grades without the keys that are hidden now. The scores stay, so no total moves."""
    revealing = {
        item_id: grade
        for item_id, grade in grades.items()
        if grade.key_is_visible or grade.rules.is_like_practice or grade.rules.saw_score
    }
    embargo = embargo_for(user_id) if revealing else None
    return dict(grades) | {
        item_id: grade._replace(key_is_visible=False, rules=replace(grade.rules, embargoed=True))
        for item_id, grade in revealing.items()
        if embargo and embargo.covers(grade.rules.item)
    }


def embargo_notice() -> str:
    return _("An exam is under way. This lesson's keys and practice come back when it is over.")
