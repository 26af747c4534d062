"""Limit a session that an LMS began to the courses that were opened from the LMS.

Any instructor can register a platform of their own making, and so say that they are anyone whom it knows. That must
give them nothing beyond their own course.
"""

import sqlalchemy as sa
from flask import g, redirect, render_template, request, session
from flask.typing import ResponseReturnValue

from app.core.database import db
from app.domain.courses.members.models import Membership
from app.domain.identity.models import User
from app.domain.identity.sessions import signed_in_user, start_session

KEY = "lms_courses"

# These need no account, or ask for proof of their own.
UNRESTRICTED_ENDPOINTS = {
    "web.healthz",
    "web.choose_language",
    "live_page.pulse",
    "grading_progress.state",
    "content.image",
    "content.reading",
    "accounts.login",
    "accounts.logout",
    "links.choose_password",
    "forgot.ask",
    "oidc.begin",
    "oidc.arrive",
    "oidc.first_time",
}
# What these let an instructor do to an account depends on the other courses that the instructor teaches.
ACCOUNT_MANAGING_BLUEPRINTS = {"people", "mail", "privacy", "roster", "lti"}


def password_user() -> User | None:
    """Return the signed-in user, unless only an LMS vouches for them."""
    return None if KEY in session else signed_in_user()


def sign_in_to(course_id: int, user: User) -> None:
    if password_user() is user:
        return
    earlier = session.get(KEY, []) if signed_in_user() is user else []
    start_session(user)  # with no device cookie: an LMS must not earn guesses at the password
    session.permanent = False  # the LMS signs them in again at a click, and lab computers are shared
    session[KEY] = [*(other for other in earlier if other != course_id), course_id]


def _has_other_courses(user: User) -> bool:
    beyond = sa.exists().where(Membership.user_id == user.id, Membership.course_id.not_in(session[KEY]))
    return bool(db.session.scalar(sa.select(beyond)))


def _may_set_password(user: User) -> bool:
    """Return whether this session may set a password. A first password would open all of the account's courses."""
    return user.password_hash is not None or not _has_other_courses(user)


def _is_allowed(user: User) -> bool:
    endpoint = request.endpoint
    reading = request.method in ("GET", "HEAD")
    if "course_id" in g:
        if g.course_id not in session[KEY] or endpoint == "settings.copy":
            return False
        is_list = endpoint in ("people.members", "lti.course_link") and reading
        return is_list or request.blueprint not in ACCOUNT_MANAGING_BLUEPRINTS or not _has_other_courses(user)
    if endpoint == "accounts.account":
        return _may_set_password(user)
    if endpoint in ("courses.home", "courses.mine"):
        return not _has_other_courses(user)
    return endpoint == "courses.join" and reading  # a lecture's QR code leads here


def keep_in_scope() -> ResponseReturnValue | None:
    if request.endpoint in (None, *UNRESTRICTED_ENDPOINTS) or request.blueprint == "launch" or KEY not in session:
        return None
    user = signed_in_user()
    if user is None or _is_allowed(user):
        return None
    if request.endpoint == "courses.home":
        return redirect(f"/courses/{session[KEY][-1]}")
    return render_template("lti/out_of_scope.html", may_set_password=_may_set_password(user)), 403
