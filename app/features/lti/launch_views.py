"""The routes that an LMS calls, and the page on which a person arrives from it."""

import logging
import re
import secrets
from contextlib import suppress

import sqlalchemy as sa
from flask import Blueprint, abort, current_app, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _
from werkzeug import Response

from app.core.database import db
from app.core.pages.access import Access, allow, csrf
from app.core.pages.headers import CONTENT_SECURITY_POLICY
from app.core.pages.responses import commit_and_redirect, public_url, redirect_after_commit
from app.core.refusal import Refusal
from app.domain.courses.members.access import front_page
from app.domain.courses.members.models import Membership, Role
from app.domain.identity.models import User
from app.domain.identity.revocation import lock_unless_revoked
from app.domain.identity.sessions import sign_out
from app.features.lti import handshakes, identities, registration, scope
from app.features.lti.launches import Launch, LaunchRejected
from app.features.lti.models import Handshake, LmsConnection
from app.features.lti.tasks import send_grades

BROWSER_COOKIE = "margem-lti"
LOGIN_PARAMETERS = ("iss", "client_id", "login_hint", "lti_message_hint")

bp = Blueprint("launch", __name__, url_prefix="/lti")
bp.before_app_request(scope.keep_in_scope)
log = logging.getLogger(__name__)


@bp.before_request
def _require_extra() -> ResponseReturnValue | None:
    return None if registration.is_installed() else _frameable("lti/refused.html", 404, reason="extra")


@bp.errorhandler(LaunchRejected)
def _rejected(rejected: LaunchRejected) -> Response:
    db.session.rollback()
    log.warning("An LTI launch was refused: %s", rejected.reason)
    return _frameable("lti/refused.html", 403, reason=rejected.reason)


def _frameable(template: str, status: int, **context: object) -> Response:
    """Render a page that may be shown in a frame.

    It must have no form: a form token would replace the session that a cross-site POST hides.
    """
    response = make_response(render_template(template, **context), status)
    response.headers["Content-Security-Policy"] = CONTENT_SECURITY_POLICY.replace("ancestors 'none'", "ancestors *")
    return response


@bp.get("/jwks")
@allow(Access.PUBLIC)
def keys() -> ResponseReturnValue:
    from app.features.lti.protocol import public_key_set

    return public_key_set()


@bp.get("/public-key")
@allow(Access.PUBLIC)
def key_to_paste() -> Response:
    """Show the public key, for an LMS that cannot reach the keyset."""
    from app.features.lti.protocol import public_key

    return Response(public_key(), mimetype="text/plain")


@bp.route("/login", methods=["GET", "POST"])
@csrf.exempt
@allow(Access.PUBLIC, idempotent=True)
def login() -> Response:
    parameters = {name: request.values[name] for name in LOGIN_PARAMETERS if name in request.values}
    here = url_for(".login", **parameters)  # type: ignore[arg-type]
    if request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame", "object", "embed"):
        return _frameable("lti/new_window.html", 200, link=here)
    if request.method == "POST":
        return redirect(here, 303)  # a GET brings this browser's cookie, so launches in two tabs can share it
    browser = request.cookies.get(BROWSER_COOKIE, "")
    browser = browser if re.fullmatch(r"[0-9a-f]{32}", browser) else secrets.token_hex(16)
    response = redirect(handshakes.begin(parameters, browser, public_url(url_for(".launch"))), 303)
    db.session.commit()
    secure = current_app.config["SESSION_COOKIE_SECURE"]
    response.set_cookie(BROWSER_COOKIE, browser, path=bp.url_prefix, secure=secure, httponly=True, samesite="Lax")
    return response


@bp.post("/launch")
@csrf.exempt
@allow(Access.PUBLIC, idempotent=True)
def launch() -> Response:
    if "error" in request.form:
        raise LaunchRejected("declined")
    ticket = handshakes.accept(request.form.get("state", ""), request.form.get("id_token", ""))
    return redirect_after_commit(url_for(".arrive", token=ticket))


@bp.route("/arrival/<token>", methods=["GET", "POST"])
@allow(Access.PUBLIC)
def arrive(token: str) -> ResponseReturnValue:
    handshake = handshakes.find_by_ticket(token, request.cookies.get(BROWSER_COOKIE, ""))
    message = Launch.model_validate(handshake.launch)
    if message.role is None:
        raise LaunchRejected("role")
    choice = request.form.get("choice") if request.method == "POST" else None
    if choice == "sign-out":
        sign_out()
        return redirect(request.path, 303)
    here = sa.select(LmsConnection).filter_by(platform_id=handshake.platform_id, deployment_id=message.deployment_id)
    connection = db.session.scalar(here.filter_by(context_id=message.context_id))
    if connection is None:
        return _link_course(handshake, message, here.filter_by(context_id=None))
    if user := identities.account_of(connection.platform, message.subject):
        return _enter(handshake, connection, message, user)
    return _first_arrival(handshake, connection, message, choice)


def _enter(handshake: Handshake, connection: LmsConnection, message: Launch, user: User) -> Response:
    handshakes.finish(handshake)
    member = identities.admit(connection, message, user, has_password_session=scope.password_user() is user)
    if member.is_instructor and message.role == Role.INSTRUCTOR:
        registration.adopt_activity(connection, message)
    send_grades.enqueue(connection.id)
    db.session.commit()
    scope.sign_in_to(connection.course_id, user)
    return redirect(front_page(member), 303)


def _first_arrival(
    handshake: Handshake, connection: LmsConnection, message: Launch, choice: str | None
) -> ResponseReturnValue:
    """Handle a person whom the LMS sends for the first time.

    A matching address alone never connects an account that is in use.
    """
    holders = identities.accounts_with_login(message)
    lookalike = identities.lookalike_in(connection, message)
    # A second account in the course would split the person's grades.
    in_course = any(db.session.get(Membership, (connection.course_id, holder.id)) for holder in holders)
    may_separate = not in_course and not (connection.course.class_list_only and message.role == Role.STUDENT)
    signed_in = scope.password_user()
    if signed_in:
        user = signed_in if choice == "connect" else None
    elif lookalike and identities.is_unused_account_of(lookalike, message):
        user = lookalike
    elif not (holders or lookalike) or (choice == "separate" and may_separate):
        user = identities.new_account(message)
    else:
        user = None
    if user:
        lock_unless_revoked(user)
        identities.attach(connection, message.subject, user)
        return _enter(handshake, connection, message, user)
    asked = bool(lookalike and not signed_in and message.role == Role.STUDENT)
    if lookalike and asked:
        identities.note_lookalike(connection, message, lookalike)
        db.session.commit()
    context = {"signed_in": signed_in, "may_separate": may_separate, "asked": asked}
    return render_template("lti/connect.html", launch=message, connection=connection, **context)


def _link_course(handshake: Handshake, message: Launch, unlinked: sa.Select[LmsConnection]) -> ResponseReturnValue:
    """Link the LMS's course to one here. The person must teach both, and be signed in by password."""
    if message.role != Role.INSTRUCTOR:
        raise LaunchRejected("unlinked")
    if (user := scope.password_user()) is None:
        return render_template("lti/link.html", launch=message, signed_in=None)
    taught = sa.select(Membership.course_id).filter_by(user_id=user.id, role=Role.INSTRUCTOR)
    offered = db.session.scalars(unlinked.where(LmsConnection.course_id.in_(taught)).order_by(LmsConnection.id)).all()
    if request.method != "POST":
        return render_template("lti/link.html", launch=message, signed_in=user, offered=offered)
    connection = {str(offer.id): offer for offer in offered}.get(request.form.get("connection", ""))
    if connection is None:
        abort(400)
    handshakes.finish(handshake)
    registration.link(db.session.get_one(Membership, (connection.course_id, user.id)), connection, message)
    registration.adopt_activity(connection, message)
    with suppress(Refusal):  # the LMS may know them by another account, which does not stop the link
        identities.attach(connection, message.subject, user)
    send_grades.enqueue(connection.id)
    target = url_for("lti.course_link", course_id=connection.course_id)
    return commit_and_redirect(_("The courses are linked. Students can now open the activity."), target)
