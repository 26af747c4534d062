from flask import Blueprint, redirect, url_for
from werkzeug import Response

from app.web.access import COURSE, Access, allow

bp = Blueprint("insight", __name__, url_prefix=COURSE)


@bp.get("/dashboard")
@allow(Access.STAFF)
def dashboard() -> Response:
    return redirect(url_for("gradebook.table"))
