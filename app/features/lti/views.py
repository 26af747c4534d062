"""The course's page about its LMS."""

from collections import Counter
from dataclasses import dataclass

import sqlalchemy as sa
from flask import Blueprint, abort, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _
from sqlalchemy.orm import joinedload

from app.core.audit import record
from app.core.database import db
from app.core.pages.access import MAX_ID, Access, allow
from app.core.pages.fields import form_page, refusals_on
from app.core.pages.responses import commit_and_flash_outcome, commit_and_redirect
from app.domain.courses.items.listing import lock_course
from app.domain.courses.members.access import COURSE, course, member, student_or_404
from app.domain.courses.members.access_reset import count_work
from app.domain.courses.members.enrolment import can_manage_account, student_user_ids, students_of
from app.domain.courses.members.models import Membership, Role
from app.domain.identity.models import Identity, User
from app.domain.identity.sessions import me
from app.features.lti import decisions, registration
from app.features.lti.forms import RegistrationForm
from app.features.lti.identities import account_of, deliveries_of, known_to
from app.features.lti.models import Delivery, LmsConnection, Lookalike
from app.features.lti.tasks import send_grades, send_now

bp = Blueprint("lti", __name__, url_prefix=f"{COURSE}/lms")


@dataclass(frozen=True)
class LmsStatus:
    delivered: int
    failed: list[Delivery]
    never_came: list[User]
    stopped: bool  # the task itself has been given up on
    # Each with the account that the person already uses, if any, and whether the instructor may connect them.
    lookalikes: list[tuple[Lookalike, User | None, bool]]
    work: Counter[int]  # in the accounts that the lookalikes resemble, by user id
    staff: list[Membership]


def _connection() -> LmsConnection | None:
    return registration.connection_of(course().id)


def _of_students(connection: LmsConnection) -> sa.ColumnElement[bool]:
    return deliveries_of(connection) & Delivery.user_id.in_(student_user_ids(connection.course_id))


def _has_stopped(connection: LmsConnection) -> bool:
    job = send_grades.job(connection.id)
    return job is not None and job.failed


def _lms_status(connection: LmsConnection) -> LmsStatus:
    deliveries = {row.user_id: row for row in db.session.scalars(sa.select(Delivery).where(_of_students(connection)))}
    students = students_of(course())
    rows = [deliveries[student.id] for student in students if student.id in deliveries]
    alike = sa.select(Lookalike).filter_by(connection_id=connection.id).options(joinedload(Lookalike.user))
    lookalikes = db.session.scalars(alike.order_by(Lookalike.id).limit(50)).all()
    return LmsStatus(
        delivered=sum(bool(row.sent and not row.error) for row in rows),
        failed=[row for row in rows if row.error],
        never_came=[student for student in students if student.id not in deliveries],
        stopped=_has_stopped(connection),
        lookalikes=[
            (row, account_of(connection.platform, row.subject), can_manage_account(me().id, row.user_id))
            for row in lookalikes
        ],
        work=count_work(connection.course_id, [row.user_id for row in lookalikes]),
        staff=list(db.session.scalars(decisions.staff_known_to(connection).options(joinedload(Membership.user)))),
    )


@bp.app_template_global()
def lms_trouble() -> dict[str, bool]:
    """Return whether grades are failing, and whether people await a decision, for a notice on other pages."""
    if (connection := _connection()) is None:
        return {}
    failed = sa.exists().where(_of_students(connection), Delivery.error.is_not(None))
    waiting = sa.exists().where(Lookalike.connection_id == connection.id)
    has_failed, is_waiting = db.session.execute(sa.select(failed, waiting)).one()
    return {"grades": has_failed or _has_stopped(connection), "people": is_waiting}


@bp.app_template_global()
def comes_from_lms(user: User) -> bool:
    if (connection := _connection()) is None:
        return False
    known = sa.exists().where(known_to(connection.platform), Identity.user_id == user.id)
    return bool(db.session.scalar(sa.select(known)))


def _page(form: RegistrationForm) -> ResponseReturnValue:
    connection = _connection()
    status = _lms_status(connection) if connection and connection.context_id else None
    installed = registration.is_installed()
    return form_page("lti/course.html", form, connection=connection, status=status, installed=installed)


@bp.get("")
@allow(Access.STAFF)
def course_link() -> ResponseReturnValue:
    return _page(RegistrationForm(_connection()))


@bp.post("")
@allow(Access.INSTRUCTOR)
def register() -> ResponseReturnValue:
    lock_course(course())
    form = RegistrationForm(_connection())
    if form.validate():
        with refusals_on(form):
            changed = registration.register(member(), form.platform(), form.deployment_id.data)
            return commit_and_flash_outcome(changed, _("Saved."), url_for(".course_link"))
    return _page(form)


@bp.post("/removal")
@allow(Access.INSTRUCTOR)
def unregister() -> ResponseReturnValue:
    if connection := _connection():
        registration.unregister(member(), connection)
    return commit_and_redirect(_("The LMS is disconnected. Students and their work stay."), url_for(".course_link"))


@bp.post("/activity")
@allow(Access.INSTRUCTOR)
def change_activity() -> ResponseReturnValue:
    if connection := _connection():
        registration.forget_activity(member(), connection)
    return commit_and_redirect(
        _("Now open, in the LMS, the activity that should take the grades."), url_for(".course_link")
    )


@bp.post("/grades")
@allow(Access.INSTRUCTOR, when_closed=True)
def resend() -> ResponseReturnValue:
    if connection := _connection():
        send_now(connection)
        record(member(), "lms-grades-resent", {"running": (False, True)})
    return commit_and_redirect(_("The grades are being sent. Reload this page in a moment."), url_for(".course_link"))


@bp.post("/lookalikes")
@allow(Access.INSTRUCTOR)
def decide() -> ResponseReturnValue:
    number = request.form.get("lookalike", 0, type=int)
    answer = request.form.get("answer")
    if answer not in ("same", "other") or not 0 < number <= MAX_ID:
        abort(400)
    connection = _connection()
    lookalike = db.session.get(Lookalike, number)
    if connection is None or lookalike is None or lookalike.connection_id != connection.id:
        return commit_and_redirect(_("That has already been settled."), url_for(".course_link"))
    if answer == "same":
        decisions.confirm_same_person(member(), connection, lookalike)
    else:
        decisions.confirm_different_person(member(), connection, lookalike)
    return commit_and_redirect(_("Done. The student can open the activity again."), url_for(".course_link"))


@bp.post("/staff")
@allow(Access.INSTRUCTOR)
def change_role() -> ResponseReturnValue:
    user_id = request.form.get("user", 0, type=int)
    role = request.form.get("role", "")
    if role not in (Role.ASSISTANT, Role.INSTRUCTOR) or not 0 < user_id <= MAX_ID:
        abort(400)
    connection = _connection()
    changed = connection and decisions.change_role(member(), connection, user_id, Role(role))
    return commit_and_flash_outcome(changed, _("Saved."), url_for(".course_link"))


@bp.post("/students/<int:user_id>/disconnection")
@allow(Access.INSTRUCTOR)
def detach(user_id: int) -> ResponseReturnValue:
    if not comes_from_lms(student_or_404(user_id).user):
        return commit_and_redirect(_("That has already been settled."), url_for("people.person", user_id=user_id))
    decisions.detach(member(), user_id)
    message = _("Nobody can sign in to this account now. Give its owner a link, or connect them from the LMS page.")
    return commit_and_redirect(message, url_for("people.person", user_id=user_id))
