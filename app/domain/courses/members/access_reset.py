"""Revoke access to an account, and log how much work it held."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from app.core.audit import Actor, AuditEntry, Changes, audit_condition, record
from app.core.database import Base, db
from app.domain.courses.members.models import Membership
from app.domain.courses.members.staff import WORK_TABLES
from app.domain.identity.models import User
from app.domain.identity.revocation import revoke_access

ACTION = "access-revoked"


class _CourseActor(NamedTuple):
    user_id: int
    course_id: int


def count_work(course_id: int, user_ids: Collection[int]) -> Counter[int]:
    """Count each user's answers and submissions in the course."""
    items = Base.metadata.tables["items"]
    in_course = sa.select(items.c.id).where(items.c.course_id == course_id)
    counts: Counter[int] = Counter()
    for name in WORK_TABLES:
        work = Base.metadata.tables[name].c
        query = sa.select(work.user_id, sa.func.count()).where(work.item_id.in_(in_course), work.user_id.in_(user_ids))
        counts.update(dict(db.session.execute(query.group_by(work.user_id)).all()))
    return counts


def _group_by_course(user_ids: Collection[int]) -> dict[int, list[int]]:
    members = defaultdict(list)
    query = sa.select(Membership.course_id, Membership.user_id).where(Membership.user_id.in_(user_ids))
    for course_id, user_id in db.session.execute(query):
        members[course_id].append(user_id)
    return members


def record_in_courses(actor_id: int, user: User, action: str, changes: Changes) -> None:
    """Log a change to an account in each of its courses."""
    for course_id in _group_by_course([user.id]):
        record(_CourseActor(actor_id, course_id), action, changes, student_id=user.id)


def reset_access(by: Actor, *users: User) -> int:
    """Revoke all access to the accounts, and return how many were in use. The caller checks permission.

    Their work stays, and each of their courses logs how much there was.
    """
    in_use = revoke_access(*users)
    for course_id, user_ids in _group_by_course(in_use).items():
        work = count_work(course_id, user_ids)
        for user_id in user_ids:
            record(_CourseActor(by.user_id, course_id), ACTION, {"work": (None, work[user_id])}, student_id=user_id)
    return len(in_use)


def last_reset(course_id: int, user_id: int) -> AuditEntry | None:
    resets = sa.select(AuditEntry).where(audit_condition(course_id, ACTION, student_id=user_id))
    return db.session.scalar(resets.order_by(AuditEntry.id.desc()).limit(1))
