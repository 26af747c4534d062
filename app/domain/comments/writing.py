"""Add, reword, delete and restore staff's comments on a submission."""

import sqlalchemy as sa

from app.core.audit import record
from app.core.database import db, locked, utcnow
from app.domain.comments.models import Comment, CommentKind
from app.domain.courses.members.models import Membership
from app.domain.work.submissions.models import CodeSubmission

WRITTEN = "comment-written"
DELETED = "comment-deleted"


def lock_submission(submission_id: int) -> bool:
    """Lock the submission's comments until the commit, and return whether it still exists."""
    return bool(db.session.scalar(locked(sa.select(CodeSubmission.id).filter_by(id=submission_id))))


def add_comment(
    by: Membership, submission: CodeSubmission, line: int, text: str, kind: CommentKind, student_id: int | None = None
) -> Comment:
    comment = Comment(
        kind=kind,
        item_id=submission.item_id,
        submission=submission,
        user_id=student_id,
        line=line,
        text=text,
        author_id=by.user_id,
    )
    db.session.add(comment)
    db.session.flush()
    return comment


def add_remark(by: Membership, submission: CodeSubmission, line: int, text: str) -> Comment:
    comment = add_comment(by, submission, line, text, CommentKind.REMARK)
    _record(by, WRITTEN, comment, None, text)
    return comment


def reword(by: Membership, comment: Comment, text: str) -> None:
    """Set the comment's text, and restore it if it was deleted. Whoever changes the words signs them."""
    if comment.deleted_at or text != comment.text:
        _record(by, WRITTEN, comment, None if comment.deleted_at else comment.text, text)
    if text != comment.text:
        comment.text = text
        comment.edited_at = utcnow()
        comment.author_id = by.user_id
    comment.deleted_at = None


def delete(by: Membership, comment: Comment) -> None:
    if not comment.deleted_at:
        comment.deleted_at = utcnow()
        _record(by, DELETED, comment, comment.text, None)


def _record(by: Membership, action: str, comment: Comment, before: str | None, after: str | None) -> None:
    assert comment.submission is not None
    changes = {"line": (None, comment.line or None), "comment": (before, after)}
    record(by, action, changes, item_id=comment.item_id, student_id=comment.user_id or comment.submission.user_id)
