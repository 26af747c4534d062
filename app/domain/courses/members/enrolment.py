"""Enrol and list a course's members, and decide whose accounts an instructor may manage."""

import re
import unicodedata
from itertools import filterfalse

import sqlalchemy as sa
from flask_babel import _

from app.core.database import begin_writing, db, insert
from app.core.refusal import Refusal
from app.domain.courses.members.models import Course, Membership, Role
from app.domain.identity.models import User

MAX_MEMBERS = 10_000

# Built once: a full hall runs it a thousand times in a few seconds.
_MEMBER_LOCK = (
    sa.select(Membership.role)
    .filter_by(course_id=sa.bindparam("course_id"), user_id=sa.bindparam("user_id"))
    .with_for_update(key_share=True)
)


def lock_member(course_id: int, user_id: int) -> None:
    """Make the member's other requests in the course wait until the commit."""
    begin_writing()
    db.session.connection().execute(_MEMBER_LOCK, {"course_id": course_id, "user_id": user_id})


def folded(text: str) -> str:
    """Return the text without case or accents, for sorting and searching."""
    return "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", text.casefold())))


def student_user_ids(course_id: int, section_id: int | None = None, *, with_dropped: bool = False) -> sa.Select[int]:
    """Select the user ids of the course's students, or of one section's."""
    query = sa.select(Membership.user_id).filter_by(course_id=course_id, role=Role.STUDENT)
    query = query.filter_by(section_id=section_id) if section_id else query
    return query if with_dropped else query.filter_by(dropped_at=None)


def students_of(course: Course, section_id: int | None = None) -> list[User]:
    students = db.session.scalars(sa.select(User).where(User.id.in_(student_user_ids(course.id, section_id))))
    return sorted(students, key=lambda student: (folded(student.name), student.id))


def matches(user: User, search: str) -> bool:
    """Whether every word of the search is in the user's name, e-mail address or student ID."""
    details = folded(f"{user.name} {user.email or ''} {user.student_id or ''}")
    return all(word in details for word in folded(search).split())


def course_by_code(code: str) -> Course | None:
    return db.session.scalar(sa.select(Course).filter_by(join_code=re.sub(r"[\s-]", "", code).upper()))


def enrol(course: Course, user: User, role: Role = Role.STUDENT) -> Membership:
    """Add the person to the course. Someone who is in it already keeps their role."""
    db.session.flush()
    row = {"course_id": course.id, "user_id": user.id, "role": role}
    db.session.execute(insert(Membership).values(row).on_conflict_do_nothing())
    return db.session.get_one(Membership, (course.id, user.id))


def require_active(course: Course) -> None:
    if course.archived:
        raise Refusal(_("This course is archived, so nothing in it can be changed."))


def require_term_open(course: Course) -> None:
    require_active(course)
    if course.closed_at:
        raise Refusal(_("The term is closed and its grades are final, so this cannot be changed."))


def require_open_to_joining(course: Course) -> None:
    require_term_open(course)
    if course.class_list_only:
        raise Refusal(_("This course admits its class list only. Ask your instructor for your personal link."))
    members = sa.select(sa.func.count()).where(Membership.course_id == course.id)
    if db.session.execute(members).scalar_one() >= MAX_MEMBERS:
        raise Refusal(_("This course is full."))


def taught_by(instructor_id: int) -> sa.Select[int]:
    return sa.select(Membership.course_id).filter_by(user_id=instructor_id, role=Role.INSTRUCTOR)


def controlled_by(instructor_id: int) -> sa.ColumnElement[bool]:
    """Return a condition on `User`: the instructor may manage that account.

    A password link gives full access, so this excludes staff, and students of other instructors' courses.
    """
    membership = sa.orm.aliased(Membership)
    in_any_course = sa.exists().where(membership.user_id == User.id)
    is_excluded = in_any_course.where(
        (membership.role != Role.STUDENT) | membership.course_id.not_in(taught_by(instructor_id))
    )
    return ~User.can_create_courses & in_any_course & ~is_excluded


def can_manage_account(instructor_id: int, user_id: int) -> bool:
    return db.session.scalar(sa.select(User.id).where(User.id == user_id, controlled_by(instructor_id))) is not None
