"""Which submissions are a student's: those that they sent, and those that were shared with them in a team.

A share is never taken back. So whatever happens to a team, each student keeps their score and their used attempts.
"""

from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from app.core.database import db
from app.domain.courses.items.kinds import WorkQuery
from app.domain.identity.models import User
from app.domain.work.submissions.models import CodeSubmission, SubmissionShare, Use


def belongs_to_student(user_id: int) -> sa.ColumnElement[bool]:
    """Return the SQL condition that a submission is this person's: it counts for them, and they may open it."""
    sent = sa.orm.aliased(CodeSubmission)
    ids = sa.union_all(
        sa.select(sent.id).filter_by(user_id=user_id),
        sa.select(SubmissionShare.submission_id).filter_by(user_id=user_id),
    )
    return CodeSubmission.id.in_(ids)


def is_owner(submission: CodeSubmission, user_id: int) -> bool:
    """Whether the person sent the submission or shares it."""
    key = (submission.item_id, user_id, submission.id)
    return submission.user_id == user_id or db.session.get(SubmissionShare, key) is not None


def owners_of(submission: CodeSubmission) -> Sequence[User]:
    """Return everybody for whom the submission counts, its sender first."""
    sharing = sa.select(SubmissionShare.user_id).filter_by(submission_id=submission.id)
    partners = db.session.scalars(sa.select(User).where(User.id.in_(sharing)).order_by(User.name))
    return [db.session.get_one(User, submission.user_id), *partners]


def for_each_owner(query: WorkQuery) -> WorkQuery:
    """Repeat each row of a query on submissions for every partner who shares it, with their id as `user_id`.

    Filter the result by student, and order it, through its `selected_columns`.
    """
    replaced = {"item_id": SubmissionShare.item_id, "user_id": SubmissionShare.user_id}
    columns = (replaced.get(name, column) for name, column in query.selected_columns.items())
    shared = query.join_from(CodeSubmission, SubmissionShare).with_only_columns(*columns)
    return sa.select(sa.union_all(query, shared).subquery())


def attempts_used(submissions: Iterable[CodeSubmission]) -> int:
    return sum(
        submission.use == Use.ATTEMPT and not (submission.set_aside or submission.is_free) for submission in submissions
    )


def share(submission: CodeSubmission, user_id: int) -> None:
    db.session.add(SubmissionShare(item_id=submission.item_id, user_id=user_id, submission_id=submission.id))
