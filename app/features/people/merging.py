"""Merge a student's two accounts: `gone` is deleted, and `kept` gets the work of both."""

from itertools import groupby
from operator import attrgetter

import sqlalchemy as sa
from flask_babel import _

from app.core.audit import record, set_and_diff
from app.core.database import db, locked
from app.core.ownership import is_known_outside, reassign_rows
from app.core.refusal import Refusal
from app.domain.courses.items.listing import lock_course
from app.domain.courses.items.models import EXTRAS, Adjustment
from app.domain.courses.members.access_reset import reset_access
from app.domain.courses.members.enrolment import can_manage_account, taught_by
from app.domain.courses.members.models import Course, Membership, Role
from app.domain.courses.rules.changing import notify_phones
from app.domain.courses.rules.moving import move_students
from app.domain.identity.links import void_links
from app.domain.identity.models import Identity, User
from app.domain.identity.revocation import revoke_access
from app.domain.work.answers.models import Answer
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.teams.accounts import merge_teams

LOGINS = ("email", "student_id", "password_hash")


def courses_of(user: User) -> list[Course]:
    return list(db.session.scalars(sa.select(Course).join(Membership).filter_by(user_id=user.id).order_by(Course.id)))


def merge_problem(by: Membership, kept: User, gone: User) -> str | None:
    """Return why `gone` cannot be merged into `kept`, or None if it can."""
    courses = courses_of(gone)
    if any(course.closed_at for course in courses):
        return _("The account that would go has final grades in a closed term.")
    course_ids = [course.id for course in courses]
    as_staff = sa.exists().where(
        Membership.user_id == kept.id, Membership.course_id.in_(course_ids), Membership.role != Role.STUDENT
    )
    taught = db.session.scalars(taught_by(by.user_id)).all()
    if (
        not can_manage_account(by.user_id, gone.id)
        or is_known_outside(taught, gone.id)
        or db.session.scalar(sa.select(as_staff))
    ):
        return _("The account that would go is also used outside your courses. Try merging the other way round.")
    return None


def merge_accounts(by: Membership, kept: User, gone: User, *, keep_access: bool = False) -> None:
    """Merge `gone` into `kept`. The caller holds `lock_for_merging`.

    With `keep_access`, staff vouch for whoever registered either account.
    """
    if problem := merge_problem(by, kept, gone):
        raise Refusal(problem)
    if kept.self_registered != gone.self_registered and not keep_access:
        details = _revoke_self_registered(by, kept, gone)
    else:
        details = {name: getattr(gone, name) for name in LOGINS if not getattr(kept, name)}
    if not can_manage_account(by.user_id, kept.id):  # this instructor may not add logins to it
        details = {}
        db.session.execute(sa.delete(Identity).filter_by(user_id=gone.id))
    void_links([gone.id])
    _put_in_one_section(by, kept, gone)
    _number_attempts(kept, gone)
    _keep_identical_code(kept, gone)
    merge_teams(kept, gone)
    _combine_rows(kept, gone)
    for course in courses_of(gone):
        changes = {"accounts": ([_account_label(gone), _account_label(kept)], [_account_label(kept)])}
        record(db.session.get_one(Membership, (course.id, by.user_id)), "accounts-merged", changes, student_id=kept.id)
        notify_phones(course)
    db.session.flush()
    reassign_rows(gone.id, kept.id)
    db.session.execute(sa.delete(User).filter_by(id=gone.id))
    set_and_diff(kept, details)


def _revoke_self_registered(by: Membership, kept: User, gone: User) -> dict[str, object]:
    """Revoke access to whichever account is self-registered, and return the details for `kept`."""
    if gone.self_registered:
        revoke_access(gone)
        return {"student_id": kept.student_id or gone.student_id}
    if not can_manage_account(by.user_id, kept.id):
        raise Refusal(_("Nothing was merged: you cannot end the password of an account that is used elsewhere."))
    reset_access(by, kept)
    confirmed = {name: getattr(gone, name) for name in ("name", *LOGINS, "self_registered")}
    return confirmed | {"student_id": gone.student_id or kept.student_id}


def lock_for_merging(kept: User, gone: User) -> None:
    for course in courses_of(gone):
        lock_course(course, with_items=True)
    both = sa.select(User).where(User.id.in_((kept.id, gone.id))).order_by(User.id)
    if len(db.session.scalars(locked(both, for_delete=True)).all()) < 2:
        raise Refusal(_("This person is no longer a student of the course."))


def _account_label(user: User) -> str:
    return " · ".join(filter(None, (user.name, user.student_id, user.email)))


def _put_in_one_section(by: Membership, kept: User, gone: User) -> None:
    """Move one account to the other's section as staff would, so that its work keeps its deadline."""
    for course in courses_of(gone):
        kept_member = db.session.get(Membership, (course.id, kept.id))
        gone_member = db.session.get_one(Membership, (course.id, gone.id))
        if kept_member:
            section = kept_member.section or gone_member.section
            instructor = db.session.get_one(Membership, (course.id, by.user_id))
            move_students(instructor, {kept_member: section, gone_member: section})


def _number_attempts(kept: User, gone: User) -> None:
    """Renumber the answers of both accounts in the order in which they arrived."""
    of_either = Answer.user_id.in_((kept.id, gone.id))
    db.session.execute(sa.update(Answer).where(of_either).values(attempt=-Answer.id))
    in_order = sa.select(Answer).where(of_either).order_by(Answer.item_id, Answer.live_round, Answer.id)
    for _round, attempts in groupby(db.session.scalars(in_order).all(), attrgetter("item_id", "live_round")):
        for number, answer in enumerate(attempts, 1):
            answer.attempt = number


def _keep_identical_code(kept: User, gone: User) -> None:
    """Give duplicate submissions distinct digests, since each one's time may decide a late penalty."""
    twin = sa.orm.aliased(CodeSubmission)
    has_twin = sa.exists().where(twin.user_id == kept.id, twin.digest == CodeSubmission.digest)
    for submission in db.session.scalars(sa.select(CodeSubmission).filter_by(user_id=gone.id).where(has_twin)).all():
        submission.digest += f"-{submission.id}"


def _combine_rows(kept: User, gone: User) -> None:
    """Combine the rows of which a student has only one: the account that stays takes what it lacks."""
    for other in db.session.scalars(sa.select(Adjustment).filter_by(user_id=gone.id)).all():
        if adjustment := db.session.get(Adjustment, (other.item_id, kept.id)):
            for name in (*EXTRAS, "excused", "saw_score"):
                setattr(adjustment, name, max(getattr(adjustment, name), getattr(other, name)))
            for name in ("override", "kept_section", "missed_section"):
                if getattr(adjustment, name) is None:
                    setattr(adjustment, name, getattr(other, name))
            adjustment.saw_key_at = min(filter(None, (adjustment.saw_key_at, other.saw_key_at)), default=None)
            adjustment.reason = adjustment.reason or other.reason
    for gone_member in db.session.scalars(sa.select(Membership).filter_by(user_id=gone.id)).all():
        if kept_member := db.session.get(Membership, (gone_member.course_id, kept.id)):
            kept_member.on_class_list |= gone_member.on_class_list
            kept_member.dropped_at = gone_member.dropped_at and kept_member.dropped_at
