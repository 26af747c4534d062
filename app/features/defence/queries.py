"""Find an exercise's defence, the code that is to be defended, and a student's sittings."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from app.core.database import db
from app.domain.courses.items.kinds import WorkQuery
from app.domain.courses.items.models import Item
from app.domain.work.attempts.models import AttemptMember
from app.domain.work.submissions.models import CodeSubmission, Result, Use
from app.domain.work.submissions.sharing import for_each_owner
from app.features.defence.kind import DEFENCE, defence_slug, defended_slug
from app.features.defence.models import QuestionSet, Sitting
from grading.lessons import Exercise


def _select_in_same_lesson(item: Item, kind: str, slug: str) -> sa.Select[Item]:
    return sa.select(Item).filter_by(course_id=item.course_id, lesson_id=item.lesson_id, kind=kind, slug=slug)


def defence_of(exercise: Item) -> Item | None:
    return db.session.scalar(_select_in_same_lesson(exercise, DEFENCE, defence_slug(exercise.slug)))


def defended_by(defence: Item) -> Item:
    return db.session.scalars(_select_in_same_lesson(defence, Exercise.kind, defended_slug(defence))).one()


def passing(exercises: Collection[Item], user_id: int | None = None) -> WorkQuery:
    """Select the item, student and id of each attempt that passes every check, for all its owners, oldest first."""
    query = sa.select(CodeSubmission.item_id, CodeSubmission.user_id, CodeSubmission.id).join(CodeSubmission.result)
    query = query.where(CodeSubmission.item_id.in_([item.id for item in exercises]), CodeSubmission.use == Use.ATTEMPT)
    query = for_each_owner(query.where(Result.score == 1))
    if user_id is not None:
        query = query.where(query.selected_columns.user_id == user_id)
    return query.order_by(query.selected_columns.id)


def latest_passing(exercise: Item, user_id: int | None = None) -> dict[int, int]:
    """Return the id of each student's latest passing submission, by user id."""
    return {author: submission for _item, author, submission in db.session.execute(passing([exercise], user_id))}


def questions_on(submission_id: int, user_id: int) -> QuestionSet | None:
    query = sa.select(QuestionSet).filter_by(submission_id=submission_id, user_id=user_id)
    return db.session.scalar(query.order_by(QuestionSet.id).limit(1))  # a merge of partners leaves two


def questions_asked(defence: Item) -> dict[int, int]:
    """Return the number of questions of each student who has a sitting, by user id."""
    query = sa.select(AttemptMember.user_id, sa.func.max(Sitting.asked)).select_from(Sitting).join(Sitting.members)
    return dict(db.session.execute(query.where(Sitting.item_id == defence.id).group_by(AttemptMember.user_id)).all())


def sittings_of(defence: Item, user_id: int) -> Sequence[Sitting]:
    """Return a student's sittings, the current one last. One left unbegun by a merge of accounts comes first."""
    query = sa.select(Sitting).filter_by(item_id=defence.id).join(Sitting.members).filter_by(user_id=user_id)
    query = query.order_by(Sitting.began_at.is_not(None), Sitting.asked > 0, Sitting.id)
    return db.session.scalars(query.execution_options(populate_existing=True)).all()
