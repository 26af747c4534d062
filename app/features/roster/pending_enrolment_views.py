"""The invitation pages of a listed student who seems to have an account already: accept, or disown the account."""

from flask import Blueprint, abort, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page, refusals_on
from app.core.pages.responses import redirect_after_commit
from app.domain.courses.members.enrolment import require_term_open
from app.domain.courses.members.models import PendingEnrolment
from app.domain.courses.members.pending_enrolments import accept_pending_enrolment
from app.domain.identity.forms import ChoosePasswordForm
from app.domain.identity.passwords import hash_password
from app.domain.identity.sessions import me, sign_in, signed_in_user
from app.features.roster.claiming import claim_enrolment, claimable_logins

bp = Blueprint("places", __name__, url_prefix="/place/<token>")


def _pending_or_410(token: str) -> PendingEnrolment:
    return db.session.get(PendingEnrolment, token) or abort(
        make_response(render_template("identity/dead_link.html"), 410)
    )


@bp.route("", methods=["GET", "POST"])
@allow(Access.PUBLIC)
def take(token: str) -> ResponseReturnValue:
    """Accept the invitation. It needs both the link and the account, so typing someone else's ID gains nothing."""
    pending = _pending_or_410(token)
    visitor = signed_in_user()
    is_mine = visitor is pending.user
    if request.method == "POST" and pending.user is me():
        require_term_open(pending.course)
        accept_pending_enrolment(pending.course, me())
        return redirect_after_commit(url_for("progress.overview", course_id=pending.course_id))
    page = render_template("roster/place.html", pending=pending, is_mine=is_mine)
    return page, 403 if visitor and not is_mine else 200


@bp.route("/claim", methods=["GET", "POST"])
@allow(Access.PUBLIC)
def claim(token: str) -> ResponseReturnValue:
    """Make a new account for a student who never made the one that has their address or ID."""
    pending = _pending_or_410(token)
    logins = claimable_logins(pending)
    form = ChoosePasswordForm()
    if logins and form.validate_on_submit():
        with refusals_on(form):
            user = claim_enrolment(pending, hash_password(form.password.data))
            db.session.commit()
            sign_in(user)
            return redirect(url_for("progress.overview", course_id=pending.course_id), 303)
    return form_page("roster/claim.html", form, pending=pending, logins=logins)
