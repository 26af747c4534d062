"""Erase a student from a course, for good."""

import sqlalchemy as sa
from flask_babel import _

from app.core.audit import AuditEntry, audit_condition, record
from app.core.database import db, locked
from app.core.drawings import Drawing
from app.core.jobs.models import Job, Lane
from app.core.ownership import is_known_outside, personal_data
from app.core.refusal import Refusal
from app.domain.courses.items.listing import lock_course
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership, Role
from app.domain.identity.models import SignInTries, User
from app.domain.work.attempts.privacy import delete_attempts_without_members
from app.domain.work.submissions.models import CodeSubmission, Result
from app.domain.work.teams.accounts import leave_work_to_partners

EXPORTED = "data-exported"


def is_account_used_elsewhere(student: Membership) -> bool:
    """Whether the account has a use outside this course."""
    return student.user.can_create_courses or is_known_outside([student.course_id], student.user_id)


def erase(by: Membership, user_id: int) -> None:
    lock_course(by.course, with_items=True)
    leave_work_to_partners(by.course_id, user_id)
    _drop_background_work(by.course_id, user_id)  # a worker holds its job first, and then refers to the person
    # Without `key_share`, the lock also makes a new enrolment of theirs wait.
    db.session.execute(locked(sa.select(User.id).filter_by(id=user_id), for_delete=True))
    student = db.session.get(Membership, (by.course_id, user_id), populate_existing=True)
    if student is None or student.role != Role.STUDENT:
        raise Refusal(_("This person is no longer a student of the course."))
    keep_account = is_account_used_elsewhere(student)
    # That a copy of someone's data has left the server stays on record, without whose it was.
    exports = audit_condition(by.course_id, EXPORTED, student_id=user_id)
    db.session.execute(sa.update(AuditEntry).where(exports).values(student_id=None))
    for table, condition in reversed(list(personal_data(by.course_id, user_id))):
        db.session.execute(sa.delete(table).where(condition))
    delete_attempts_without_members()
    if not keep_account:
        db.session.execute(sa.delete(SignInTries).filter_by(account=str(user_id)))
        db.session.execute(sa.delete(User).filter_by(id=user_id))
    record(by, "student-erased", {"account_erased": (False, not keep_account)})


def _drop_background_work(course_id: int, user_id: int) -> None:
    """Delete the student's jobs in the course, and all their drawings, which are only a cache."""
    submissions = (
        sa.select(CodeSubmission.id).join(Item).where(CodeSubmission.user_id == user_id, Item.course_id == course_id)
    )
    ids = db.session.scalars(submissions).all()
    grading = (Job.task == "grade") & Job.subject.in_(map(str, ids))
    regrading = (Job.task == "regrade") & Job.arguments["submission"].as_integer().in_(ids)
    drawing = (Job.lane == Lane.DRAWINGS) & (Job.user_id == user_id)
    results = db.session.scalars(sa.select(Result.id).where(Result.submission_id.in_(submissions)))
    diagnosing = Job.lane.in_([Lane.DIAGNOSES, Lane.SEARCHES]) & Job.subject.in_(map(str, results))
    db.session.execute(sa.delete(Job).where(grading | regrading | drawing | diagnosing))
    db.session.execute(sa.delete(Drawing).filter_by(user_id=user_id))
