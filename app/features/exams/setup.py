"""Create, change, publish, copy and delete an exam. The caller locks its item."""

import secrets
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa
from flask_babel import _

from app.core.audit import record, set_and_diff
from app.core.database import db, insert
from app.core.pages.languages import language, plain
from app.core.refusal import Refusal
from app.domain.content.bundles import required_lesson
from app.domain.content.models import Snapshot
from app.domain.courses.items.listing import lock_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Course, Membership
from app.domain.courses.rules.changing import notify_phones
from app.domain.courses.rules.embargo import hides_keys
from app.domain.courses.setup.copying import course_copied
from app.domain.courses.setup.lessons import add_item, move_child
from app.features.exams.kind import EXAM
from app.features.exams.models import Exam
from app.features.exams.pools import points_and_count
from app.features.exams.queries import exams_of, is_begun
from app.features.exams.room_code import new_room_code
from app.features.exams.sources import source_lessons

EXAM_CHANGED = "exam-changed"


def create_exam(by: Membership, name: str) -> Exam:
    """Create a draft with no questions. Its key will wait for a release, so that time can be added after an outage."""
    # An item needs a snapshot, though what an exam asks is in those of its children.
    db.session.execute(insert(Snapshot).values(digest=EXAM, kind=EXAM, content="{}").on_conflict_do_nothing())
    title = {language(): name}
    place = {"lesson_id": f"{EXAM}.{secrets.token_hex(4)}", "slug": EXAM, "position": 0, "number": 1}
    fields = {"kind": EXAM, "title": title, "lesson_title": title, "snapshot_id": EXAM, "is_draft": True}
    exam = Exam(item=add_item({"hold_key": True}, course_id=by.course_id, **place, **fields))
    db.session.add(exam)
    db.session.flush()
    record(by, "exam-created", {"name": (None, name)}, item_id=exam.item_id)
    return exam


def name_of(exam: Exam) -> str:
    return next(iter(exam.item.title.values()))


def change_exam(by: Membership, exam: Exam, values: Mapping[str, Any], name: str | None = None) -> bool:
    """Save and log the exam's own fields, and its name. Return whether anything changed."""
    changes = set_and_diff(exam, values)
    if name and name != name_of(exam):
        changes["name"] = (name_of(exam), name)
        exam.item.title = {language(): name}
        for item in (exam.item, *exam.item.children):
            item.lesson_title = exam.item.title
    if changes:
        record(by, EXAM_CHANGED, changes, item_id=exam.item_id)
    return bool(changes)


def _require_not_begun(exam: Exam) -> None:
    if is_begun(exam.item_id):
        raise Refusal(_("Someone has begun this exam, so it stays. To leave it out of the grade, give it weight 0."))


def set_published(by: Membership, exam: Exam, *, published: bool) -> bool:
    """Show the exam to students, or take it back. Return whether that changed."""
    if exam.item.is_draft != published:
        return False
    _require_not_begun(exam)
    if published and not points_and_count(exam)[0]:
        raise Refusal(_("A published exam needs a question that is worth points."))
    exam.item.is_draft = not published
    record(by, EXAM_CHANGED, {"published": (not published, published)}, item_id=exam.item_id)
    notify_phones(by.course)
    return True


def delete_exam(by: Membership, exam: Exam) -> None:
    _require_not_begun(exam)
    record(by, "exam-deleted", {"name": (plain(exam.item.title), None)})
    db.session.execute(sa.delete(Item).filter_by(id=exam.item_id))


def update_questions(by: Membership, exam: Exam) -> int:
    """Move the questions to the present versions of their lessons, and return how many changed.

    Answers keep the version that they answered, until a regrade.
    """
    if is_begun(exam.item_id) and hides_keys(exam.item):
        raise Refusal(_("The questions cannot change while someone can still sit the exam."))
    children = exam.item.children
    lock_items(*children)
    sources = source_lessons(by)
    before = {child: (child.snapshot_id, child.withdrawn_at) for child in children}
    for child in children:
        if source := sources.get(child.source_lesson_id):
            move_child(child, required_lesson(source.id, source.bundle), source.bundle)
    changed = [child.label for child, was in before.items() if (child.snapshot_id, child.withdrawn_at) != was]
    if changed:
        record(by, EXAM_CHANGED, {"updated": (None, changed)}, item_id=exam.item_id)
    return len(changed)


@course_copied.connect
def _copy_exams(original: Course, *, copy: Course) -> None:
    copies = sa.select(Item.lesson_id, Item.id).filter_by(course_id=copy.id, kind=EXAM)
    ids = dict(db.session.execute(copies).all())
    for exam in exams_of(original.id):
        fields = {"instructions": exam.instructions, "draw_counts": exam.draw_counts}
        db.session.add(Exam(item_id=ids[exam.item.lesson_id], room_code=exam.room_code and new_room_code(), **fields))
