"""Error pages. Each says what happened, and hands back whatever the person had typed."""

import logging
from contextlib import suppress

import sqlalchemy as sa
from flask import Flask, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _
from flask_login import AnonymousUserMixin
from flask_wtf.csrf import CSRFError
from sqlalchemy.orm.exc import ObjectDeletedError, StaleDataError
from werkzeug.exceptions import HTTPException

from app.core.database import db
from app.core.pages.responses import api_error, is_api_request, previous_page
from app.core.refusal import Refusal

# The form fields in which people write at length.
TYPED_FIELDS = ("text", "code", "comment")
API_ERRORS = {401: "invalid_token", 403: "forbidden", 404: "not_found", 409: "refused", 413: "too_large"}

log = logging.getLogger(__name__)


def _error_page(status: int, title: str, advice: str) -> ResponseReturnValue:
    if is_api_request():
        code = API_ERRORS.get(status, "invalid_request" if status < 500 else "server_error")
        return api_error(status, code, advice if status == 409 else f"{title}. {advice}")
    typed = None
    with suppress(HTTPException):  # a form that is too large cannot be read
        typed = next(filter(None, map(request.form.get, TYPED_FIELDS)), None)
    back = previous_page()
    return render_template("web/error.html", status=status, title=title, advice=advice, typed=typed, back=back), status


def _without_database() -> None:
    """Treat the rest of the request as anonymous, so that its error page needs no query."""
    with suppress(sa.exc.DBAPIError):
        db.session.rollback()
    request.environ["margem.anonymous"] = True
    g._login_user = AnonymousUserMixin()
    g.pop("member", None)


def _http_error(error: HTTPException) -> ResponseReturnValue:
    status = error.code or 500
    if status == 401 and request.method == "GET" and not is_api_request():
        return redirect(url_for("accounts.login", next=request.full_path.removesuffix("?")))
    if status == 500:
        _without_database()
    if isinstance(error, CSRFError):
        return _error_page(
            400, _("This form has expired"), _("Nothing was saved. Go back, reload the page and send it again.")
        )
    wordings = {
        401: (_("You have been signed out"), _("Nothing was saved. Sign in and send it again.")),
        403: (_("This page is not for your role"), _("Ask the course's instructor if you need it.")),
        404: (_("There is nothing here"), _("Check the address, and that you are signed in with the right account.")),
        413: (
            _("That is too large"),
            _("Nothing was saved and no attempt was used. The limits are 20 MB for a file and 256 kB of code."),
        ),
        500: (_("Something went wrong on our side"), _("It is not your fault. Go back and try again.")),
    }
    return _error_page(
        status, *wordings.get(status, (_("That request was not understood"), _("Go back and try again.")))
    )


def _refusal(refusal: Refusal) -> ResponseReturnValue:
    db.session.rollback()
    return _error_page(409, _("That could not be done"), str(refusal))


def _write_conflict(error: Exception) -> ResponseReturnValue:
    """Answer 409 when another request changed or deleted a row between this one's read and its write."""
    log.warning("%s lost a race: %s", request.endpoint, type(error).__name__)
    _without_database()
    return _error_page(
        409, _("That could not be done"), _("Someone changed or removed this at the same moment. Nothing was saved.")
    )


def _database_unavailable(error: Exception) -> ResponseReturnValue:
    log.error("The database did not answer %s: %s", request.endpoint, getattr(error, "orig", error))
    _without_database()
    return _error_page(
        503,
        _("Margem cannot reach its records just now"),
        _("What you sent has not been confirmed. Try again in a moment: sending it twice counts once."),
    )


def _roll_back(_error: BaseException | None) -> None:
    """Roll back the request's transaction. A database error here must not replace a finished response."""
    with suppress(sa.exc.DBAPIError):
        db.session.rollback()


def init_app(app: Flask) -> None:
    app.teardown_request(_roll_back)
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(Refusal, _refusal)
    for conflict in (sa.exc.IntegrityError, sa.exc.NoResultFound, ObjectDeletedError, StaleDataError):
        app.register_error_handler(conflict, _write_conflict)
    app.register_error_handler(sa.exc.OperationalError, _database_unavailable)
    app.register_error_handler(sa.exc.TimeoutError, _database_unavailable)
