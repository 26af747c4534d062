"""The pages for signing in with the university's account."""

import logging
from datetime import timedelta
from urllib.parse import parse_qs

from flask import Blueprint, abort, flash, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _
from flask_babel import lazy_gettext as _l

from app.core.database import db, utcnow
from app.core.installation import current_settings
from app.core.pages.access import Access, allow
from app.core.pages.fields import Form, LineField, at_most, form_page, refusals_on, required
from app.core.pages.responses import commit_and_redirect, local_path, public_url
from app.core.refusal import Refusal
from app.domain.courses.members.enrolment import course_by_code, enrol, require_open_to_joining
from app.domain.courses.members.invitations import usable_link
from app.domain.identity.forms import UNASSISTED, SignInForm, StudentAccountForm
from app.domain.identity.models import Purpose, User
from app.domain.identity.passwords import disconnect_provider, find_user, password_matches
from app.domain.identity.revocation import lock_unless_revoked
from app.domain.identity.sessions import me, sign_in, signed_in_user
from app.features.oidc import accounts
from app.features.oidc.accounts import AddressStatus
from app.features.oidc.claims import CALLBACK, SignInRejected, Visitor, brand

PENDING_VISITOR = "visitor"  # in the session: whom the provider has vouched for, while they say which account is theirs
CHOICE_TIMEOUT = timedelta(minutes=10)
MAX_TARGET = 300  # five sign-ins at once must fit in a cookie

log = logging.getLogger(__name__)
bp = Blueprint("oidc", __name__)


class NewcomerForm(Form):
    code = LineField(
        _l("Course code"), [required(), at_most(20)], render_kw=UNASSISTED | {"autocapitalize": "characters"}
    )
    student_id = StudentAccountForm.student_id


@bp.before_request
def _only_when_set_up() -> None:
    if not current_settings().has_oidc:
        abort(404)


@bp.app_template_global()
def provider_button() -> str | None:
    if not current_settings().has_oidc:
        return None
    name = brand(current_settings())
    return str(_("Sign in with %(provider)s", provider=name) if name else _("Sign in with your university account"))


@bp.app_template_global()
def is_connected_to_provider() -> bool:
    return accounts.is_connected(me(), current_settings().oidc_issuer)


@bp.errorhandler(SignInRejected)
def _rejected(rejected: SignInRejected) -> ResponseReturnValue:
    log.warning("A university sign-in was refused: %s", rejected)
    domains = current_settings().oidc_domains
    page = render_template("oidc/refused.html", reason=rejected.reason, domains=domains, target=g.get("target"))
    return page, 503 if rejected.reason in ("away", "set-up") else 403


@bp.get("/oidc/login")
@allow(Access.PUBLIC)
def begin() -> ResponseReturnValue:
    from app.features.oidc import protocol

    target = local_path(request.args.get("next"))
    target = g.target = target if len(target.encode()) <= MAX_TARGET else "/"
    session.pop(PENDING_VISITOR, None)
    db.session.rollback()  # hold no connection while the provider answers
    return redirect(protocol.begin(current_settings(), public_url(CALLBACK), target))


@bp.get(CALLBACK)
@allow(Access.PUBLIC)
def arrive() -> ResponseReturnValue:
    from app.features.oidc import protocol

    target = g.target = protocol.target(current_settings())
    if target is None:
        if signed_in_user():  # the back button, or another tab was quicker
            return redirect("/")
        raise SignInRejected("stale", "this browser was not waiting for that reply")
    db.session.rollback()  # hold no connection while the provider answers
    visitor = protocol.finish(current_settings())
    is_connecting = signed_in_user() is not None and target == url_for("accounts.account")
    if user := accounts.account_of(visitor):
        if is_connecting and user is not me():
            raise accounts.connected_elsewhere()
        return _enter(visitor, user, target)
    if not is_connecting:
        holder, status = accounts.holder_of(visitor, lock=True)
        if holder and status is AddressStatus.LISTED and holder.password_hash is None:
            accounts.take_over(visitor, holder)
            return _enter(visitor, holder, target)
    session[PENDING_VISITOR] = [list(visitor), target, utcnow()]
    return redirect(url_for(".first_time"))


def _enter(visitor: Visitor, user: User, target: str, message: str | None = None) -> ResponseReturnValue:
    db.session.commit()
    sign_in(user)
    if message:
        flash(message, "success")
    place = accounts.pending_enrolment(visitor, user)
    if place and (target == "/" or course_by_code(_join_parameter(target, "code")) is place.course):
        target = url_for("places.take", token=place.token)
    return redirect(target, 303)


def _join_parameter(target: str, name: str) -> str:
    """Return a query parameter of `target` if that is the page for joining a course, and otherwise ""."""
    path, _mark, query = target.partition("?")
    return parse_qs(query).get(name, [""])[0] if path == url_for("courses.join") else ""


def _is_invitation(target: str) -> bool:
    token = target.rpartition("/")[2]
    return target == url_for("links.accept_invitation", token=token) and bool(usable_link(token, Purpose.STAFF))


def _pending_visitor() -> tuple[Visitor, str]:
    if PENDING_VISITOR in session:
        details, target, since = session[PENDING_VISITOR]
        g.target = target
        # Once they have an account, a copy of this cookie must open nothing.
        visitor = Visitor(*details)
        if utcnow() < since + CHOICE_TIMEOUT and accounts.account_of(visitor) is None:
            return visitor, target
    raise SignInRejected("stale", "nobody was waiting to choose an account")


@bp.route("/oidc/account", methods=["GET", "POST"])
@allow(Access.PUBLIC)
def first_time() -> ResponseReturnValue:
    """Ask a verified visitor which account is theirs, when none obviously is."""
    if PENDING_VISITOR not in session and signed_in_user():
        return redirect("/")
    visitor, target = _pending_visitor()
    choice = request.form.get("choice")
    holder, status = accounts.holder_of(visitor, lock=choice in ("listed", "new"))
    current_user = signed_in_user() if target == url_for("accounts.account") else None
    known = current_user or holder
    sign_in_form = SignInForm(
        request.form if choice == "own" else None, login=known and (known.email or known.student_id)
    )
    newcomer_form = NewcomerForm(request.form if choice == "new" else None, code=_join_parameter(target, "code"))
    if _is_invitation(target):
        del newcomer_form.code, newcomer_form.student_id

    if choice == "own" and sign_in_form.validate():
        with refusals_on(sign_in_form):
            user = find_user(sign_in_form.login.data)
            if not (password_matches(user, sign_in_form.password.data, login=sign_in_form.login.data) and user):
                raise Refusal(_("That login and password do not match."))
            lock_unless_revoked(user)
            accounts.connect(visitor, user)
            return _enter(visitor, user, target, _("Connected. From now on you can sign in either way."))
    elif choice == "listed" and holder and status is AddressStatus.LISTED:
        accounts.take_over(visitor, holder)
        return _enter(visitor, holder, target, _("Connected. The account's old password no longer works."))
    elif choice == "new" and status in (AddressStatus.NOBODY, AddressStatus.UNCONFIRMED) and newcomer_form.validate():
        with refusals_on(newcomer_form):
            return _create(visitor, newcomer_form, target, instead_of=holder)
    db.session.rollback()
    context = {
        "sign_in_form": sign_in_form,
        "newcomer_form": newcomer_form,
        "visitor": visitor,
        "status": status,
        "is_connecting": current_user is not None,
    }
    return form_page("oidc/first_time.html", sign_in_form if choice == "own" else newcomer_form, **context)


def _create(visitor: Visitor, form: NewcomerForm, target: str, *, instead_of: User | None) -> ResponseReturnValue:
    """Create the visitor's account. As with a password, that takes a course's code or an invitation."""
    if form.code is None:
        return _enter(visitor, accounts.new_account(visitor, None, instead_of=instead_of), target)
    if (course := course_by_code(form.code.data)) is None:
        raise Refusal(_("No course has that code. It has eight letters and digits."))
    require_open_to_joining(course)
    user = accounts.new_account(visitor, form.student_id.data, instead_of=instead_of)
    member = enrol(course, user)
    section_id = _join_parameter(target, "section")
    member.section_id = next((section.id for section in course.sections if str(section.id) == section_id), None)
    return _enter(visitor, user, target if course_by_code(_join_parameter(target, "code")) is course else "/")


@bp.post("/oidc/disconnection")
@allow(Access.SIGNED_IN)
def disconnect() -> ResponseReturnValue:
    if me().password_hash is None:
        raise Refusal(_("Choose a password first, or you could not sign in again."))
    lock_unless_revoked(me())
    disconnect_provider(me())
    me().sign_out_everywhere()
    db.session.commit()
    sign_in(me())
    return commit_and_redirect(_("Disconnected. Sign in with your password from now on."), url_for("accounts.account"))
