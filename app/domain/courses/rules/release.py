"""Decide whether an item's key, or an exercise's solution, has been released."""

from collections.abc import Iterable

import sqlalchemy as sa

from app.core.database import db
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.admission import rules_for
from app.domain.courses.rules.embargo import embargo_for
from app.domain.courses.rules.in_effect import WHOLE_CLASS, rules_in_effect


def _released_together(item: Item) -> Iterable[Item]:
    """Return the items whose keys must all be out before this one's is."""
    if not item.type.key_waits_for_lesson:
        return [item]
    siblings = sa.select(Item).filter_by(course_id=item.course_id, lesson_id=item.lesson_id, kind=item.kind)
    return db.session.scalars(siblings.filter_by(withdrawn_at=None)).all()


def class_has_key(item: Item, section_id: int | None = WHOLE_CLASS) -> bool:
    return all(rules_in_effect(other, section_id=section_id).released_to_class for other in _released_together(item))


def is_awaiting_partner(student: Membership, item: Item) -> bool:
    """Whether a partner still has time. A key that was out before they were given it stays out."""
    partners = () if item.release.stays_out else item.type.partners(item, student.user_id)
    return any(not (rules.closed or rules.excused) for rules in (rules_for(partner, item) for partner in partners))


def student_has_key(student: Membership, item: Item) -> bool:
    """Whether the key is released to the class and the time of the student and their partners is up.

    While an exam draws on its lesson, they do not have it.
    """
    together = (rules_for(student, other) for other in _released_together(item))
    is_out = all(
        rules.released_to_class and rules.closed and not is_awaiting_partner(student, rules.item) for rules in together
    )
    return is_out and not embargo_for(student.user_id).covers(item)
