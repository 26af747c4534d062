"""Get a figure from the cache, or have a worker draw it. The web process never draws a lesson's figures itself."""

import hashlib
import json
import textwrap
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa
from flask import render_template, request
from flask_babel import _
from sqlalchemy.orm import Mapped, mapped_column
from werkzeug import Response

from app.core.database import Base, belongs_to, db, insert, utcnow
from app.core.jobs.models import Job, Lane
from app.core.jobs.queue import Save, Task
from app.core.pages.responses import svg

KEPT_FOR = timedelta(days=30)
PERMANENT = "permanent:"  # starts the keys of drawings that never expire
AHEAD_DELAY = timedelta(hours=1)  # what someone asks for goes before what is drawn ahead
RETRY_FAILED_AFTER = timedelta(minutes=5)
WAIT_SECONDS = 15  # less than the timeouts of a proxy and of `margem.request`
AWAITED = "margem.awaited"  # in a request's environment: the list to which a view adds the drawing that it lacks


class Drawing(Base):
    """A cached figure. Any row can be deleted, and is then drawn again."""

    __tablename__ = "drawings"

    key: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int | None] = mapped_column(belongs_to("users.id"), index=True)  # whose work it shows
    drawn_at: Mapped[datetime] = mapped_column(default=utcnow, index=True)
    content: Mapped[bytes]


def drawing_key(*depends_on: Any) -> str:
    """Return the key of the drawing that depends on these JSON values, and on nothing else."""
    return hashlib.sha256(json.dumps(depends_on, sort_keys=True).encode()).hexdigest()


class DrawingState(NamedTuple):
    key: str
    content: bytes | None = None
    failed: bool = False

    @property
    def is_pending(self) -> bool:
        return self.content is None and not self.failed


@dataclass(frozen=True)
class DrawingOrder:
    """A drawing's key, and the job that draws it."""

    key: str
    task: Task
    arguments: dict[str, Any]
    needs: str | None = None
    user_id: int | None = None

    def get(self) -> DrawingState:
        """Return the drawing, or queue it for someone who is waiting. Commits if it queues."""
        if (content := self._cached()) is not None:
            return DrawingState(self.key, content)
        job = self.task.job(self.key)
        if job is None and (content := self._cached()) is not None:  # it was drawn just now
            return DrawingState(self.key, content)
        if job and job.failed and utcnow() < job.not_before + RETRY_FAILED_AFTER:
            return DrawingState(self.key, failed=True)
        if job is None or job.failed:
            self._enqueue(behind=timedelta())
        elif job.turn >= job.created_at + AHEAD_DELAY:
            self.task.reschedule(self.key, utcnow())
        db.session.commit()
        return DrawingState(self.key)

    def draw_ahead(self) -> None:
        """Queue the drawing behind those that people are waiting for, unless it is drawn."""
        if not db.session.scalar(sa.select(Drawing.key).filter_by(key=self.key)):
            self._enqueue(behind=AHEAD_DELAY)

    def _cached(self) -> bytes | None:
        return db.session.scalar(sa.select(Drawing.content).filter_by(key=self.key))

    def _enqueue(self, behind: timedelta) -> None:
        self.task.enqueue(self.key, self.arguments, user_id=self.user_id, needs=self.needs, behind=behind)


def save_drawing(job: Job, content: bytes) -> Save:
    """Return the step that saves a job's drawing in the cache, and deletes expired ones."""

    def save() -> None:
        is_expired = (Drawing.drawn_at < utcnow() - KEPT_FOR) & ~Drawing.key.startswith(PERMANENT)
        db.session.execute(sa.delete(Drawing).where(is_expired))
        row = insert(Drawing).values(key=job.subject, user_id=job.user_id, content=content)
        db.session.execute(row.on_conflict_do_nothing())

    return save


def still_queued(keys: Collection[str]) -> dict[str, bool]:
    """Return True for each of the keys whose drawing is neither done nor given up."""
    queued = sa.select(Job.subject).filter_by(lane=Lane.DRAWINGS, failed=False).where(Job.subject.in_(keys))
    return dict.fromkeys(db.session.scalars(queued), True)


def repeat_when_drawn(drawing: DrawingState, seconds: float = WAIT_SECONDS) -> None:
    """If the drawing is pending, have the server hold this request, and run it again once it is done or time is up."""
    if drawing.is_pending:
        request.environ.get(AWAITED, []).append((drawing.key, seconds))


def drawing_response(drawing: DrawingState, *, alt: str = "", max_age: int = 0) -> Response:
    """Return the drawing, or else a picture that says why it is missing. The status is 202 while it is pending."""
    if drawing.content is not None:
        return svg(drawing.content, max_age=max_age)
    if drawing.failed:
        return _notice(_("This figure could not be drawn."), alt)
    repeat_when_drawn(drawing)
    # The page's script retries only an image that fails to load: see `ui.drawing`.
    is_retried = "_retried" in request.args
    response = svg(b"") if is_retried else _notice(_("This figure is being drawn."), _("Reload the page in a moment."))
    response.status_code = 202
    return response


def _notice(title: str, text: str) -> Response:
    lines = textwrap.wrap(text, width=44, max_lines=20, placeholder=" …")
    return svg(render_template("drawing_notice.svg", title=title, lines=lines).encode())
