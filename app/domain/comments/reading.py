"""Find the comments on a submission, those that a student has received, and those that staff can reuse."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import joinedload

from app.core.database import db
from app.core.grouping import group_by
from app.domain.comments.models import Comment, CommentKind
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Course, Membership
from app.domain.courses.rules.class_grades import grade_items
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
    return dict(group_by(_fetch(query.order_by(Comment.line, Comment.id)), lambda comment: comment.line))


def received_by(course: Course, user_id: int, item: Item | None = None, since: datetime | None = None) -> list[Comment]:
    """Return what staff wrote to the student or on their code, newest first."""
    own_code = sa.select(CodeSubmission.id).where(belongs_to_student(user_id))
    query = (
        sa.select(Comment)
        .join(Comment.item)
        .where(Item.course_id == course.id, IS_SHOWN, IS_BY_STAFF)
        .where((Comment.user_id == user_id) | Comment.submission_id.in_(own_code))
        .where(Item.id == item.id if item else sa.true(), Comment.written_at > since if since else sa.true())
    )
    return _without_hidden_keys(course, user_id, _fetch(query.order_by(Comment.id.desc())))


def _without_hidden_keys(course: Course, user_id: int, comments: Sequence[Comment]) -> list[Comment]:
    """Leave out each note about questions while the key of any of them is hidden, as an exam may hide it again."""
    about_questions = [comment for comment in comments if comment.submission_id is None]
    if not about_questions:
        return list(comments)
    item_ids = {item_id for comment in about_questions if comment.note for item_id in comment.note.key_item_ids}
    items = db.session.scalars(sa.select(Item).where(Item.id.in_(item_ids))).all()
    grades = grade_items(course, items, [user_id])[user_id]
    hidden = {item_id for item_id, grade in grades.items() if not grade.key_is_visible}
    return [comment for comment in comments if not (comment.note and hidden & set(comment.note.key_item_ids))]


def reusable_texts(item: Item) -> list[tuple[str, int]]:
    """Return what staff have written on this exercise and how often, commonest first. A note counts once."""
    uses = sa.func.count().filter(Comment.note_id.is_(None)) + sa.func.count(Comment.note_id.distinct())
    query = sa.select(Comment.text, uses).filter_by(item_id=item.id).where(IS_SHOWN, IS_BY_STAFF)
    query = query.group_by(Comment.text).order_by(uses.desc(), sa.func.max(Comment.id).desc())
    return [(text, count) for text, count in db.session.execute(query.limit(MAX_REUSABLE))]
