"""The page on which someone asks for a link to reset their password."""

import hmac
import secrets

from flask import current_app, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.pages.access import Access, allow
from app.core.pages.fields import Form, form_page
from app.core.pages.languages import language
from app.core.pages.responses import redirect_after_commit
from app.domain.identity.forms import SignInForm
from app.domain.identity.passwords import find_user, record_try
from app.features.mail.pages import mail_blueprint
from app.features.mail.tasks import queue_password_reset

# Requests in five minutes. A whole lecture hall shares one network address.
MAX_FOR_A_LOGIN = 3
MAX_FROM_A_NETWORK = 100

bp = mail_blueprint("forgot", __name__)


class ForgotForm(Form):
    login = SignInForm.login


def _count_request(key: str) -> int:
    return record_try(hmac.new(current_app.config["SECRET_KEY"].encode(), key.encode(), "sha256").hexdigest())


def _is_rate_limited(login: str) -> bool:
    """Count this request, and return whether it is over a limit.

    Requests are counted by the typed login: counting by account would reveal which logins share one.
    """
    return (
        _count_request(f"from {request.remote_addr}") > MAX_FROM_A_NETWORK
        or _count_request(f"for {login}") > MAX_FOR_A_LOGIN
    )


@bp.route("/forgot", methods=["GET", "POST"])
@allow(Access.PUBLIC)
def ask() -> ResponseReturnValue:
    form = ForgotForm()
    if form.validate_on_submit():
        if _is_rate_limited(form.login.data.lower()):
            form.form_errors.append(_("Too many requests. Wait five minutes, and look in your spam folder meanwhile."))
            return render_template("mail/forgot.html", form=form), 429, {"Retry-After": "300"}
        user = find_user(form.login.data)
        queue_password_reset.enqueue(secrets.token_hex(8), {"user": user.id if user else 0, "language": language()})
        return redirect_after_commit(url_for(".ask", asked=1))
    return form_page("mail/forgot.html", form)
