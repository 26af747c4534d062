"""Appoint and dismiss a course's staff, and transfer its ownership."""

import sqlalchemy as sa
from flask_babel import _

from app.core.audit import record
from app.core.database import db, locked
from app.core.ownership import personal_data
from app.core.refusal import Refusal
from app.domain.courses.members.enrolment import enrol
from app.domain.courses.members.models import Course, Membership, Role
from app.domain.identity.models import OneTimeLink, User

WORK_TABLES = ("answers", "submissions")


def create_course(course: Course, owner: User) -> Membership:
    db.session.add(course)
    member = enrol(course, owner, Role.INSTRUCTOR)
    member.is_owner = True
    return member


def is_student_with_work(course: Course, user: User) -> bool:
    """Whether the user is a student who has handed in work, which would lose its grades on the staff."""
    member = db.session.get(Membership, (course.id, user.id))
    if member is None or member.is_staff:
        return False
    work = (
        sa.exists().where(condition)
        for table, condition in personal_data(course.id, user.id)
        if table.name in (*WORK_TABLES, "submission_shares")
    )
    return bool(db.session.scalar(sa.select(sa.or_(*work))))


def appoint(course: Course, user: User, role: Role) -> None:
    """Make the person staff of the course. It never demotes an instructor."""
    earlier_role = db.session.scalar(locked(sa.select(Membership.role).filter_by(course_id=course.id, user_id=user.id)))
    if is_student_with_work(course, user):
        raise Refusal(
            _("You have handed in work in this course, and staff have no grades. Accept with another account.")
        )
    member = enrol(course, user, role)
    if earlier_role not in (role, Role.INSTRUCTOR):
        member.role = role
        record(member, "staff-joined", {"role": (earlier_role, role)})


def _locked_staff(by: Membership) -> dict[int, Membership]:
    staff = sa.select(Membership).where(Membership.course_id == by.course_id, Membership.role != Role.STUDENT)
    return {member.user_id: member for member in db.session.scalars(locked(staff.order_by(Membership.user_id)))}


def dismiss(by: Membership, user_id: int) -> None:
    """Take someone else off the course's staff."""
    staff = _locked_staff(by)
    if user_id == by.user_id or user_id not in staff or by.user_id not in staff:
        raise Refusal(_("Only another instructor can take you off the staff."))
    if staff[user_id].is_owner:
        raise Refusal(_("The course's owner cannot be taken off the staff. They can hand the course over first."))
    record(by, "staff-removed", {"role": (staff[user_id].role, None)}, student_id=user_id)
    db.session.execute(sa.delete(OneTimeLink).filter_by(course_id=by.course_id, issuer_id=user_id))
    db.session.delete(staff[user_id])


def hand_over(by: Membership, user_id: int) -> None:
    new_owner = _locked_staff(by).get(user_id)
    if not (by.is_owner and new_owner and new_owner.is_instructor) or new_owner is by:
        raise Refusal(_("The owner can hand a course over to another of its instructors only."))
    by.is_owner = False
    new_owner.is_owner = True
    record(by, "owner-changed", {"owner": (by.user.name, new_owner.user.name)})
