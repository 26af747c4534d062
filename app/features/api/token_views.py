"""The pages on which people confirm a code, make a token and revoke one."""

import sqlalchemy as sa
from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _
from flask_babel import lazy_gettext as _l

from app.core.audit import record
from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.fields import Form, LineField, at_most, form_page, refusals_on, required
from app.core.pages.responses import commit_and_redirect, redirect_after_commit
from app.domain.courses.members.access import COURSE, member
from app.domain.courses.members.models import Membership
from app.domain.identity.sessions import me
from app.features.api import device_codes, tokens
from app.features.api.models import Scope

bp = Blueprint("tokens", __name__)
bp.add_app_template_global(tokens.tokens_of)


class CodeForm(Form):
    code = LineField(
        _l("The code that it shows"),
        [required(), at_most(20)],
        render_kw={"autocomplete": "off", "autocapitalize": "characters", "spellcheck": "false"},
    )


class TokenForm(Form):
    name = LineField(_l("What it is for"), [required(), at_most(40)], render_kw={"autocomplete": "off"})


@bp.app_template_global()
def staff_memberships(user_id: int) -> list[Membership]:
    query = sa.select(Membership).filter_by(user_id=user_id).order_by(Membership.course_id.desc())
    return [membership for membership in db.session.scalars(query) if membership.is_staff]


@bp.route("/connect", methods=["GET", "POST"])
@allow(Access.SIGNED_IN)
def connect() -> ResponseReturnValue:
    """Confirm or decline a device code. A GET only fills the code in, and does not reveal whether it exists."""
    form = CodeForm(code=request.args.get("code", "")[:20])
    if form.validate_on_submit():
        with refusals_on(form):
            agrees = "decline" not in request.form
            device_codes.answer(me(), form.code.data, agrees=agrees)
            return redirect_after_commit(url_for(".answered", answer="confirmed" if agrees else "declined"))
    return form_page("api/connect.html", form)


@bp.get("/connect/<any(confirmed, declined):answer>")
@allow(Access.SIGNED_IN)
def answered(answer: str) -> str:
    return render_template("api/answered.html", agreed=answer == "confirmed")


@bp.route(f"{COURSE}/token", methods=["GET", "POST"])
@allow(Access.STAFF, when_archived=True)
def make() -> ResponseReturnValue:
    form = TokenForm()
    secret = None
    if form.validate_on_submit():
        secret = tokens.issue(member(), Scope.READ, form.name.data)
        record(member(), "token-made", {"name": (None, form.name.data)})
        db.session.commit()
    return form_page("api/token.html", form, secret=secret, days=tokens.LIFETIMES[Scope.READ].days)


@bp.post("/account/tokens/<int:token_id>/revocation")
@allow(Access.SIGNED_IN)
def revoke(token_id: int) -> ResponseReturnValue:
    tokens.revoke(me().id, token_id)
    return commit_and_redirect(_("It no longer has access."), url_for("accounts.account"))
