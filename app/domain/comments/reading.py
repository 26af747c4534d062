"""Find the comments on a submission, those that a student has received, and those that staff can reuse."""

from collections.abc import Iterable
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import joinedload

from app.core.database import db
from app.core.grouping import group_by
from app.domain.comments.models import Comment, CommentKind
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Course, Membership
from app.domain.courses.rules.admission import rules_for
from app.domain.courses.rules.embargo import embargo_for
from app.domain.courses.rules.release import student_has_key
from app.domain.grades.gradebook.book import visible_transcript
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.submissions.sharing import belongs_to_student

MAX_REUSABLE = 30
IS_SHOWN = Comment.deleted_at.is_(None)
IS_BY_STAFF = Comment.kind != CommentKind.QUESTION


def _fetch(query: sa.Select[Comment]) -> list[Comment]:
    """Return the comments, with a note only once on a submission, though each member of its team was sent it."""
    comments = db.session.scalars(query.options(joinedload(Comment.author), joinedload(Comment.note)))
    return list({(comment.note or comment, comment.submission_id): comment for comment in comments}.values())


def comments_by_line(submission: CodeSubmission, reader: Membership) -> dict[int, list[Comment]]:
    """Return each line's comments, oldest first. Staff also get the deleted remarks, which they can restore."""
    is_wanted = IS_SHOWN | (Comment.kind == CommentKind.REMARK) if reader.is_staff else IS_SHOWN
    query = sa.select(Comment).filter_by(submission_id=submission.id).where(is_wanted)
    comments = readable_by(reader, _fetch(query.order_by(Comment.line, Comment.id)))
    return dict(group_by(comments, lambda comment: comment.line))


def received_by(course: Course, user_id: int, item: Item | None = None, since: datetime | None = None) -> list[Comment]:
    """Return the comments to the student or on their code, newest first. With `since`, only what staff wrote."""
    own_code = sa.select(CodeSubmission.id).where(belongs_to_student(user_id))
    query = (
        sa.select(Comment)
        .join(Comment.item)
        .where(Item.course_id == course.id, IS_SHOWN)
        .where((Comment.user_id == user_id) | Comment.submission_id.in_(own_code))
    )
    if item:
        query = query.where(Item.id == item.id)
    if since:
        query = query.where(Comment.written_at > since, IS_BY_STAFF)
    return _fetch(query.order_by(Comment.id.desc()))


def readable_by(reader: Membership, comments: list[Comment]) -> list[Comment]:
    """Leave out the comments that an exam withholds, and each note about a question whose key is hidden."""
    if reader.is_staff or not comments:
        return comments
    withheld = withheld_items(reader, {comment.item for comment in comments})
    hidden_keys = set()
    if item_ids := {item_id for comment in comments if comment.note for item_id in comment.note.key_item_ids}:
        items = db.session.scalars(sa.select(Item).where(Item.id.in_(item_ids))).all()
        grades = visible_transcript(reader.course, reader.user_id, items).grades
        hidden_keys = {item_id for item_id, grade in grades.items() if not grade.key_is_visible}
    return [
        comment
        for comment in comments
        if comment.item not in withheld and not (comment.note and hidden_keys.intersection(comment.note.key_item_ids))
    ]


def withheld_items(student: Membership, items: Iterable[Item]) -> set[Item]:
    """Return the items that get no help now: all while the student sits an exam, and otherwise those that one hides."""
    embargo = embargo_for(student.user_id)
    if embargo.lesson_ids and _is_sitting(student):
        return set(items)
    return {item for item in items if embargo.covers(item) or (item.parent_id and not student_has_key(student, item))}


def _is_sitting(student: Membership) -> bool:
    exams = (item for item in course_items(student.course) if item.type.has_children)
    return any(exam.type.open_children(rules_for(student, exam), student.user_id) for exam in exams)


def reusable_texts(item: Item) -> list[tuple[str, int]]:
    """Return what staff have written on this exercise and how often, commonest first. A note counts once."""
    uses = sa.func.count().filter(Comment.note_id.is_(None)) + sa.func.count(Comment.note_id.distinct())
    query = sa.select(Comment.text, uses).filter_by(item_id=item.id).where(IS_SHOWN, IS_BY_STAFF)
    query = query.group_by(Comment.text).order_by(uses.desc(), sa.func.max(Comment.id).desc())
    return [(text, count) for text, count in db.session.execute(query.limit(MAX_REUSABLE))]
