"""Apply a correction and log each score that it changes, so that the student can be told."""

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from flask_babel import _, ngettext

from app.core.audit import AuditEntry, audit_condition, record
from app.core.database import db, utcnow
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import course
from app.domain.courses.members.models import Course, Membership
from app.domain.courses.rules.changing import changing_rules, notify_phones
from app.domain.courses.rules.grades import Grade
from app.domain.grades.gradebook.book import gradebook
from app.domain.grades.gradebook.confirmation import GRADE_CORRECTED
from app.domain.identity.sessions import me

Correction = Callable[[], None]


def _scores(course: Course, items: Sequence[Item]) -> dict[tuple[int, int], float | None]:
    """Return the scores by student id and item id."""
    return {
        (student_id, item_id): grade.score
        for student_id, transcript in gradebook(course, items).items()
        for item_id, grade in transcript.grades.items()
    }


def apply_to_all(by: Membership, items: Sequence[Item], correct: Correction, reason: str = "") -> int:
    """Make the correction, log each score that it changes, and return how many those are."""
    items = [item.parent or item for item in items]  # a child's score counts only in its parent's
    with changing_rules(items):
        before = _scores(by.course, items)
        correct()
    after = _scores(by.course, items)
    changed = [cell for cell, score in before.items() if after.get(cell, score) != score]
    for student_id, item_id in changed:
        changes = {"score": (before[student_id, item_id], after[student_id, item_id])}
        record(by, GRADE_CORRECTED, changes, item_id=item_id, student_id=student_id, reason=reason)
    notify_phones(by.course)
    return len(changed)


def apply(by: Membership, item: Item, correct: Correction, reason: str = "") -> str:
    """Apply the correction to one item, and return the message for staff."""
    if changed := apply_to_all(by, [item], correct, reason):
        return ngettext("Applied: %(num)s grade changed.", "Applied: %(num)s grades changed.", changed)
    return _("Applied: no grade changed.")


def corrected_scores(grades: Iterable[Grade], days: int | None) -> list[tuple[Any, ...]]:
    """Return the last correction to each score that the signed-in student can see.

    A correction is a tuple of the item, the time, the score before and the score after.
    """
    shown = {grade.rules.item.id: grade.rules.item for grade in grades if grade.score is not None}
    if not shown:
        return []
    query = sa.select(AuditEntry).where(
        audit_condition(course().id, GRADE_CORRECTED, item_ids=shown, student_id=me().id)
    )
    if days:
        query = query.where(AuditEntry.at > utcnow() - timedelta(days=days))
    last = {entry.item_id or 0: entry for entry in db.session.scalars(query.order_by(AuditEntry.id))}
    return [(shown[item_id], entry.at, *entry.changes["score"]) for item_id, entry in last.items()]
