"""Find a student's team, which is an attempt with several members."""

from collections.abc import Sequence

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


def teams_of(user_id: int) -> Sequence[Attempt]:
    """Return the person's teams in all courses. A shared attempt that has begun is work, and no mere team."""
    has_partner = Attempt.members.any(AttemptMember.user_id != user_id)
    teams = sa.select(Attempt).filter_by(began_at=None).where(has_partner)
    return db.session.scalars(teams.join(Attempt.members).filter_by(user_id=user_id)).all()


def remove_member(team: Attempt, user_id: int) -> None:
    """Take the student out of the team, and delete a team of one."""
    team.members = [member for member in team.members if member.user_id != user_id]
    if len(team.members) < 2:
        db.session.delete(team)
