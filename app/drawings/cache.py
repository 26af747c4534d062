"""Get a figure from the cache, or have a worker draw it. The web process never draws a lesson's figures itself."""

import hashlib
import json
import threading
import time
from typing import Any

import sqlalchemy as sa
from flask import abort
from werkzeug import Response

from app.database import db
from app.drawings.models import Drawing
from app.jobs.queue import Task
from app.web.languages import language
from app.web.responses import svg

WAIT_SECONDS = 8
# Few enough that a class waiting for figures leaves most of the server to those who are answering.
_waiting = threading.BoundedSemaphore(3)


def drawn(
    task: Task, arguments: dict[str, Any], *, needs: str | None = None, user_id: int | None = None
) -> bytes | None:
    """The drawing in the reader's language, or None if it is not ready yet."""
    arguments = arguments | {"language": language()}
    key = hashlib.sha256(json.dumps([task.name, needs, arguments], sort_keys=True).encode()).hexdigest()
    cached = sa.select(Drawing.content).filter_by(key=key)
    if (content := db.session.scalar(cached)) is not None:
        return content
    if (job := task.job(key)) is None or job.failed:
        task.enqueue(key, arguments, user_id=user_id, needs=needs)
        db.session.commit()
    if _waiting.acquire(blocking=False):
        try:
            deadline = time.monotonic() + WAIT_SECONDS
            while (content := db.session.scalar(cached)) is None and time.monotonic() < deadline:
                time.sleep(0.05)
        finally:
            _waiting.release()
    return content


def image(content: bytes | None, *, max_age: int = 0) -> Response:
    if content is None:
        abort(Response(status=503, headers={"Retry-After": "2"}))
    return svg(content, max_age=max_age)
