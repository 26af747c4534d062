"""The administrator's pages: staff, invitations and accounts."""

import sqlalchemy as sa
from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.audit import OutsideCourses, record, set_and_diff
from app.core.database import db, locked
from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page, refusals_on
from app.core.pages.paging import requested_page
from app.core.pages.responses import commit_and_flash_outcome, commit_and_redirect
from app.core.pages.versions import is_saving
from app.core.refusal import Refusal
from app.domain.courses.members.details import save_details
from app.domain.courses.members.enrolment import folded, matches
from app.domain.courses.members.invitations import open_invitations, password_link, staff_link, withdraw_invitation
from app.domain.courses.members.models import Membership, Role
from app.domain.identity.forms import DetailsForm
from app.domain.identity.link_page import link_page, remember_link
from app.domain.identity.models import Purpose, User
from app.domain.identity.passwords import find_user
from app.domain.identity.sessions import me

bp = Blueprint("admin", __name__, url_prefix="/admin")


def _actor() -> OutsideCourses:
    return OutsideCourses(me().id)


def _user_or_404(user_id: int) -> User:
    query = sa.select(User).filter_by(id=user_id)
    user: User | None = db.session.scalar(locked(query) if is_saving() else query)
    return user or abort(404)


@bp.get("")
@allow(Access.ADMINISTRATOR)
def staff() -> str:
    """List the staff. A student is found only by their whole login, so that this is no directory of students."""
    search = request.args.get("q", "")
    on_a_staff = sa.exists().where(Membership.user_id == User.id, Membership.role != Role.STUDENT)
    everyone = db.session.scalars(sa.select(User).where(User.can_create_courses | on_a_staff))
    people = {user for user in everyone if matches(user, search)} | set(filter(None, [find_user(search)]))
    page = requested_page(len(people))
    shown = sorted(people, key=lambda user: (folded(user.name), user.id))[page.rows]
    return render_template("admin/staff.html", people=shown, page=page, invitations=open_invitations(None))


@bp.route("/invitations", methods=["GET", "POST"])
@allow(Access.ADMINISTRATOR)
def invite() -> ResponseReturnValue:
    if is_saving():
        remember_link(staff_link(_actor(), Role.INSTRUCTOR), Purpose.STAFF)
    return link_page((url_for(".staff"), _("Administration")))


@bp.post("/invitations/withdrawal")
@allow(Access.ADMINISTRATOR)
def withdraw() -> ResponseReturnValue:
    withdraw_invitation(_actor(), request.form.get("invitation", ""))
    return commit_and_redirect(_("The invitation no longer works."), url_for(".staff"))


@bp.route("/accounts/<int:user_id>", methods=["GET", "POST"])
@allow(Access.ADMINISTRATOR)
def account(user_id: int) -> ResponseReturnValue:
    user = _user_or_404(user_id)
    form = DetailsForm(None, user)
    if form.validate_on_submit():
        with refusals_on(form):
            return save_details(_actor(), user, form, url_for(".account", user_id=user_id))
    return form_page("admin/account.html", form, user=user)


@bp.route("/accounts/<int:user_id>/password-link", methods=["GET", "POST"])
@allow(Access.ADMINISTRATOR)
def reset_password(user_id: int) -> ResponseReturnValue:
    user = _user_or_404(user_id)
    if is_saving():
        remember_link(password_link(_actor(), user_id), Purpose.PASSWORD)
    return link_page((url_for(".account", user_id=user_id), user.name))


@bp.post("/accounts/<int:user_id>/administrator")
@allow(Access.ADMINISTRATOR)
def set_administrator(user_id: int) -> ResponseReturnValue:
    """Grant or revoke administration. Nobody can change their own, so one administrator always remains."""
    db.session.scalars(locked(sa.select(User).filter_by(is_admin=True).order_by(User.id))).all()
    db.session.refresh(me())
    user = _user_or_404(user_id)
    if user is me() or not (me().is_admin and user.can_create_courses):
        raise Refusal(_("An administrator can do this only for another instructor."))
    if changes := set_and_diff(user, {"is_admin": request.form.get("is_admin") == "yes"}):
        record(_actor(), "administrator-changed", changes, student_id=user_id)
    return commit_and_flash_outcome(changes, _("Saved."), url_for(".account", user_id=user_id))
