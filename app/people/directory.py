"""Who is in a course, and who has yet to come in."""

from dataclasses import dataclass

import sqlalchemy as sa

from app.accounts.models import User
from app.courses.members import folded
from app.courses.models import Course, Membership
from app.database import db
from app.lti.models import Identity

# A condition on `User`: they have a way to sign in.
ACTIVATED = User.password_hash.is_not(None) | sa.exists().where(Identity.user_id == User.id)


@dataclass(frozen=True)
class Entry:
    member: Membership
    user: User
    activated: bool


def directory(course: Course) -> list[Entry]:
    """Staff and students, by name."""
    query = sa.select(Membership, User, ACTIVATED).join(Membership.user).where(Membership.course_id == course.id)
    entries = (Entry(*row) for row in db.session.execute(query))
    return sorted(entries, key=lambda entry: (folded(entry.user.name), entry.user.id))
