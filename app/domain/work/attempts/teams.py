"""Find a student's team. On an item that has a team size, a team is an attempt with several members."""

import sqlalchemy as sa

from app.core.database import db
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership, Role
from app.domain.work.attempts.models import Attempt, AttemptMember


def partners_of(item: Item, user_id: int) -> list[Membership]:
    """Return the other members of the student's team, without those who have left the course."""
    if item.rules.team_size == 1:
        return []
    team = sa.select(Attempt.id).filter_by(item_id=item.id).join(Attempt.members).filter_by(user_id=user_id)
    others = sa.select(AttemptMember.user_id).where(
        AttemptMember.attempt_id.in_(team), AttemptMember.user_id != user_id
    )
    query = sa.select(Membership).filter_by(course_id=item.course_id, role=Role.STUDENT, dropped_at=None)
    return list(db.session.scalars(query.where(Membership.user_id.in_(others)).order_by(Membership.user_id)))
