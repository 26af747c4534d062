"""What many views read from a request, and the responses that they give."""

import gzip
import io
from datetime import datetime
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from flask import current_app, flash, jsonify, redirect, request, send_file
from flask_babel import _
from werkzeug import Response

from app.core.database import db, utcnow
from app.core.installation import current_settings

RECEIVED_AT = "margem.received_at"
API_PREFIX = "/api/"
GO_BACK_FIELD = "go_back"


def received_at() -> datetime:
    """Return when the request arrived whole, so that waiting for the server never makes work late."""
    moment: datetime = request.environ.get(RECEIVED_AT) or utcnow()
    return moment


def is_fetch_request() -> bool:
    """Return whether a page's script sent the request. It needs no redirect and no layout around the content."""
    return request.environ.get("HTTP_X_REQUESTED_WITH") == "fetch"


def is_going_back() -> bool:
    """Whether a form was sent back from a confirmation page, to be shown again with its values and not saved."""
    return GO_BACK_FIELD in request.form


def is_api_request() -> bool:
    """Return whether this is an API request, which signs in by a token and gets its errors as JSON."""
    return request.path.startswith(API_PREFIX)


def api_error(status: int, code: str, description: str, **more: object) -> Response:
    """Return a JSON error in OAuth's format, which the device flow requires."""
    response = jsonify(error=code, error_description=description, **more)
    response.status_code = status
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def local_path(target: str | None, otherwise: str = "/") -> str:
    """Return the target if it is a path on this site. `//`, a backslash or a control character can lead off it."""
    if not target or not target.startswith("/") or target.startswith("//"):
        return otherwise
    return target if target.isprintable() and "\\" not in target else otherwise


def previous_page() -> str:
    """Return the path of the page that the request came from, to redirect back to."""
    try:
        referrer = urlsplit(request.referrer or "")
    except ValueError:
        return "/"
    path = local_path(referrer.path)
    routes = current_app.url_map.bind("")
    if routes.test(path, "GET") or not routes.test(path, "POST"):
        return local_path(f"{path}?{referrer.query}" if referrer.query else path)
    # That page answers only a POST, so go to the nearest one above it.
    return next(str(above) for above in (*PurePosixPath(path).parents, "/") if routes.test(str(above), "GET"))


def public_url(path: str) -> str:
    """Return the absolute address of a path, to give to someone else."""
    return (current_settings().url or request.host_url).rstrip("/") + path


def is_only_local() -> bool:
    """Return whether the addresses that Margem hands out would work on this computer alone."""
    host = urlsplit(public_url("/")).hostname or ""
    return host in ("localhost", "::1", "0.0.0.0") or host.startswith("127.")


def commit_and_redirect(message: str, target: str) -> Response:
    """Commit, flash a success message, and redirect."""
    response = redirect_after_commit(target)
    flash(message, "success")
    return response


def redirect_after_commit(target: str) -> Response:
    db.session.commit()
    return redirect(target, 303)


def commit_and_flash_outcome(changed: object, message: str, target: str) -> Response:
    """Commit and redirect. Flash the message if anything `changed`, and otherwise that nothing was saved."""
    return commit_and_redirect(message if changed else _("Nothing was different, so nothing was saved."), target)


def download(content: bytes | str, name: str, mimetype: str = "application/octet-stream") -> Response:
    data = content.encode() if isinstance(content, str) else content
    safe_name = "".join(char if char.isprintable() and char not in '/\\"' else "_" for char in name)
    response = send_file(io.BytesIO(data), mimetype, as_attachment=True, download_name=safe_name)
    response.headers["Cache-Control"] = "no-store"
    return response


def svg(content: bytes, *, max_age: int = 0) -> Response:
    headers = {
        # matplotlib styles its drawings inline.
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox",
        "Cache-Control": f"private, max-age={max_age}" if max_age else "no-store",
    }
    if request.accept_encodings["gzip"]:  # a scatter plot shrinks to a tenth, and the hall's Wi-Fi is poor
        content = gzip.compress(content, compresslevel=3)
        headers["Content-Encoding"] = "gzip"
    return Response(content, mimetype="image/svg+xml", headers=headers | {"Vary": "Accept-Encoding"})
