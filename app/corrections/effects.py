"""Find out whose grade a correction changes, by making it."""

from collections.abc import Callable
from dataclasses import dataclass

from flask_babel import _, ngettext

from app.accounts.models import User
from app.audit.log import record
from app.courses.items import hold_items
from app.courses.members import students_of
from app.courses.models import Item, Membership
from app.database import db
from app.gradebook.book import gradebook

Correction = Callable[[], None]


@dataclass(frozen=True)
class Effect:
    student_id: int
    before: float | None
    after: float | None


def _make(item: Item, correct: Correction) -> list[Effect]:
    def scores() -> dict[int, float | None]:
        return {student: grades.grades[item.id].score for student, grades in gradebook(item.course, [item]).items()}

    hold_items(item)
    before = scores()
    correct()
    after = scores()
    return [
        Effect(student, score, after[student])
        for student, score in before.items()
        if after.get(student, score) != score
    ]


def preview(item: Item, correct: Correction) -> list[tuple[User, Effect]]:
    """The very code that applies a correction is run and rolled back, so a preview cannot differ from it."""
    effects = {effect.student_id: effect for effect in _make(item, correct)}
    db.session.rollback()
    return [(student, effects[student.id]) for student in students_of(item.course) if student.id in effects]


def apply(by: Membership, item: Item, correct: Correction, reason: str = "") -> str:
    """Make the correction, log each grade that it changes, and return the words that say how many those are."""
    effects = _make(item, correct)
    for effect in effects:
        changes = {"score": (effect.before, effect.after)}
        record(by, "grade-corrected", changes, item=item, student_id=effect.student_id, reason=reason)
    if not effects:
        return _("Applied: no grade changed.")
    return ngettext("Applied: %(num)s grade changed.", "Applied: %(num)s grades changed.", len(effects))
