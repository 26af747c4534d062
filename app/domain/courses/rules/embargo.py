"""Hide the answer keys of the lessons that an exam uses, from its first opening until an hour after its last close.

Releasing the exam ends the embargo sooner. It covers whole lessons, and starts only when the exam opens, so that
students cannot tell from it which questions will be asked.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

import sqlalchemy as sa
from flask_babel import _

from app.core.database import db, utcnow
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership, Role
from app.domain.courses.rules.grades import Grade
from app.domain.courses.rules.in_effect import is_past, rules_in_effect

AFTER_CLOSE = timedelta(hours=1)  # for staff to add time, when an outage has spanned the close

_EXAMS = sa.select(Item).where(Item.id.in_(sa.select(sa.orm.aliased(Item).parent_id)), ~Item.is_draft)
_OF_COURSE = _EXAMS.where(Item.course_id == sa.bindparam("course_id"))
# In any of their courses: someone who repeats a course still has last term's keys.
_OF_STUDENT = _EXAMS.join(Membership, Membership.course_id == Item.course_id).where(
    Membership.user_id == sa.bindparam("user_id"), Membership.role == Role.STUDENT
)


@dataclass(frozen=True)
class Embargo:
    lesson_ids: frozenset[str]
    snapshot_ids: frozenset[str]  # for the same question in a copy of its lesson

    def covers(self, item: Item) -> bool:
        return item.content_lesson_id in self.lesson_ids or item.snapshot_id in self.snapshot_ids


def is_under_way(exam: Item, *, grace: timedelta = timedelta()) -> bool:
    """Whether the exam has opened for someone, is not released, and did not close more than `grace` ago."""
    if exam.is_draft or exam.course.archived or exam.course.closed_at:
        return False
    now = utcnow()
    rules = rules_in_effect(exam, now, section_id=None)
    openings = [exam.rules.opens_at or now, *(section.opens_at for section in exam.by_section.values())]
    is_over = rules.released_by_staff or is_past(now - grace, rules.last_moment_for_anyone)
    return min(filter(None, openings)) <= now and not is_over


def hides_keys(exam: Item) -> bool:
    return is_under_way(exam, grace=AFTER_CLOSE)


def embargo_has_lapsed(item: Item) -> bool:
    """Whether it is an exam that is not released, and closed so long ago that its lessons' keys are back."""
    rules = rules_in_effect(item, section_id=None)
    is_unreleased_exam = item.type.has_children and not (item.is_draft or rules.released_by_staff)
    return is_unreleased_exam and is_past(rules.now - AFTER_CLOSE, rules.last_moment_for_anyone)


def _embargo(exams: sa.Select[Item], **parameters: int) -> Embargo:
    hiding = [exam for exam in db.session.scalars(exams, parameters).all() if hides_keys(exam)]
    if not hiding:
        return Embargo(frozenset(), frozenset())
    query = sa.select(Item.source_lesson_id, Item.snapshot_id)
    asked = db.session.execute(query.where(Item.parent_id.in_([exam.id for exam in hiding]))).all()
    lesson_ids = [*(exam.lesson_id for exam in hiding), *(row.source_lesson_id for row in asked)]
    return Embargo(frozenset(lesson_ids), frozenset(row.snapshot_id for row in asked))


def embargo_for(user_id: int) -> Embargo:
    """Return what is hidden from one student. Nothing is hidden from staff."""
    return _embargo(_OF_STUDENT, user_id=user_id)


def embargo_in(course_id: int) -> Embargo:
    """Return what is hidden from a whole class, as on the projector."""
    return _embargo(_OF_COURSE, course_id=course_id)


def _reveals_answers(grade: Grade) -> bool:
    """Whether the item's page can show a key, a verdict or a marker's comment. Homework that is due is left alone."""
    rules = grade.rules
    shows_mark = rules.closed and grade.mark_is_visible
    return grade.key_is_visible or rules.is_like_practice or rules.saw_score or shows_mark


def under_embargo(grades: Mapping[int, Grade], user_id: int) -> dict[int, Grade]:
    """Return a student's grades without the keys that are hidden now. The scores stay, so no total moves."""
    revealing = {item_id: grade for item_id, grade in grades.items() if _reveals_answers(grade)}
    embargo = embargo_for(user_id) if revealing else None
    return dict(grades) | {
        item_id: grade._replace(key_is_visible=False, rules=replace(grade.rules, embargoed=True))
        for item_id, grade in revealing.items()
        if embargo and embargo.covers(grade.rules.item)
    }


def embargo_notice() -> str:
    return _(
        "An exam is under way, or has just ended. "
        "This lesson's keys and practice come back within an hour of its close."
    )


def lapsed_embargo_warning() -> str:
    return _("The exam closed over an hour ago, so the keys of its lessons have been readable again.")
