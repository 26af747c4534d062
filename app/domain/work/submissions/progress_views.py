"""The address that a waiting report polls."""

from flask import Blueprint, Response

from app.core.pages.access import Access, allow
from app.domain.work.submissions.progress import states

bp = Blueprint("grading_progress", __name__)


@bp.get("/progress/<token>")
@allow(Access.PUBLIC)
def state(token: str) -> Response:
    """Return how far a submission has got. It tells nothing of the code or its score, so a secret address is enough.

    Under `margem serve`, `web/long_poll.py` answers first.
    """
    found = states([token]).get(token)
    return Response(found, 404 if found is None else 200, mimetype="text/plain")
