"""Pages that list a course's members, manage its staff, and correct students' accounts."""

import sqlalchemy as sa
from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.database import db, locked
from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page, refusals_on
from app.core.pages.paging import requested_page
from app.core.pages.responses import commit_and_redirect
from app.core.pages.versions import is_saving
from app.core.refusal import Refusal
from app.domain.courses.members.access import COURSE, course, member, student_or_404
from app.domain.courses.members.access_reset import last_reset
from app.domain.courses.members.details import require_control, save_details
from app.domain.courses.members.directory import directory
from app.domain.courses.members.enrolment import can_manage_account, matches
from app.domain.courses.members.invitations import (
    may_give_link,
    open_invitations,
    password_link,
    staff_link,
    withdraw_invitation,
)
from app.domain.courses.members.models import Membership, Role
from app.domain.courses.members.pending_enrolments import pending_enrolments
from app.domain.courses.members.sections import chosen_section_id
from app.domain.courses.members.staff import dismiss, hand_over
from app.domain.identity.forms import DetailsForm
from app.domain.identity.link_page import link_page, remember_link
from app.domain.identity.links import count_links
from app.domain.identity.models import Purpose, User
from app.domain.identity.sessions import me

bp = Blueprint("people", __name__, url_prefix=f"{COURSE}/people")


@bp.get("")
@allow(Access.STAFF)
def members() -> str:
    everyone = directory(course())
    section_id = chosen_section_id()
    listed = [
        entry for entry in everyone if not entry.member.is_staff and section_id in (None, entry.member.section_id)
    ]
    students = [entry for entry in listed if not entry.member.dropped_at]
    has_list = any(entry.member.on_class_list for entry in students)
    groups = {
        "all": students,
        "inactive": [entry for entry in students if not entry.activated],
        "unlisted": [entry for entry in students if has_list and not entry.member.on_class_list],
        "unplaced": [entry for entry in students if course().sections and not entry.member.section_id],
        "dropped": [entry for entry in listed if entry.member.dropped_at],
    }
    group = request.args.get("show", "")
    if group not in groups:
        group = "all"
    found = [entry for entry in groups[group] if matches(entry.user, request.args.get("q", ""))]
    page = requested_page(len(found))
    return render_template(
        "people/members.html",
        staff=[entry for entry in everyone if entry.member.is_staff],
        students=found[page.rows],
        counts={name: len(entries) for name, entries in groups.items()},
        group=group,
        has_list=has_list,
        has_links=count_links([entry.user.id for entry in groups["inactive"]]),
        places=pending_enrolments(course()),
        invitations=open_invitations(course().id) if member().is_instructor else [],
        page=page,
    )


@bp.route("/invitations", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR, when_closed=True)
def invite() -> ResponseReturnValue:
    if is_saving():
        if (role := request.form.get("role")) not in (Role.ASSISTANT, Role.INSTRUCTOR):
            abort(400)
        remember_link(staff_link(member(), Role(str(role))), Purpose.STAFF)
    return link_page((url_for(".members"), _("People")))


@bp.post("/invitations/withdrawal")
@allow(Access.INSTRUCTOR, when_archived=True)
def withdraw() -> ResponseReturnValue:
    withdraw_invitation(member(), request.form.get("invitation", ""))
    return commit_and_redirect(_("The invitation no longer works."), url_for(".members"))


@bp.post("/<int:user_id>/ownership")
@allow(Access.OWNER, when_archived=True)
def make_owner(user_id: int) -> ResponseReturnValue:
    _staff_or_404(user_id)
    hand_over(member(), user_id)
    return commit_and_redirect(_("The course is theirs now. You stay on as an instructor."), url_for(".members"))


def _staff_or_404(user_id: int) -> None:
    membership = db.session.get(Membership, (course().id, user_id))
    if membership is None or not membership.is_staff:
        abort(404)


@bp.post("/<int:user_id>/dismissal")
@allow(Access.INSTRUCTOR, when_archived=True)
def take_off_staff(user_id: int) -> ResponseReturnValue:
    _staff_or_404(user_id)
    dismiss(member(), user_id)
    return commit_and_redirect(_("They are off the staff. The marks that they gave stand."), url_for(".members"))


@bp.route("/<int:user_id>", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR, when_closed=True)
def person(user_id: int) -> ResponseReturnValue:
    user = student_or_404(user_id).user
    if is_saving():
        db.session.execute(locked(sa.select(User).filter_by(id=user_id))).one()
    form = DetailsForm(course().id, user)
    if form.validate_on_submit():
        with refusals_on(form):
            require_control(member(), user_id)
            return save_details(member(), user, form, url_for(".person", user_id=user_id))
    return form_page(
        "people/person.html",
        form,
        student=user,
        place=student_or_404(user_id),
        controlled=can_manage_account(me().id, user_id),
        may_link=may_give_link(me().id, user_id),
        reset=last_reset(course().id, user_id),
    )


@bp.route("/<int:user_id>/password-link", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR, when_archived=True)
def reset_password(user_id: int) -> ResponseReturnValue:
    user = student_or_404(user_id).user
    if is_saving():
        if not may_give_link(me().id, user_id):
            raise Refusal(
                _(
                    "This person is staff, or is also in a course that you do not teach. "
                    "An administrator of Margem can make their link."
                )
            )
        remember_link(password_link(member(), user_id), Purpose.PASSWORD)
    return link_page((url_for(".person", user_id=user_id), user.name))
