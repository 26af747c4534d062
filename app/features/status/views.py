"""The page that shows the job queue and the workers."""

import sqlalchemy as sa
from flask import Blueprint, render_template
from sqlalchemy.orm import contains_eager

from app.core.database import db, utcnow
from app.core.jobs.models import Heartbeat, Job, Lane, is_alive
from app.core.pages.access import Access, allow
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course
from app.domain.identity.models import User
from app.domain.work.submissions.models import CodeSubmission

bp = Blueprint("status", __name__, url_prefix=COURSE)


@bp.get("/status")
@allow(Access.STAFF)
def status() -> str:
    """Show the whole server's queue and workers, and this course's submissions that could not be graded."""
    waiting = sa.select(sa.func.count(Job.id), sa.func.min(Job.created_at)).filter_by(lane=Lane.VERDICTS, failed=False)
    queue_length, oldest = db.session.execute(waiting).one()
    workers = db.session.scalars(sa.select(Heartbeat).where(is_alive()).order_by(Heartbeat.worker)).all()
    set_aside = (
        sa.select(CodeSubmission, User.name)
        .join(CodeSubmission.item)
        .join(User, User.id == CodeSubmission.user_id)
        .where(Item.course_id == course().id, CodeSubmission.set_aside)
        .options(contains_eager(CodeSubmission.item))
    )
    return render_template(
        "status/status.html",
        queue_length=queue_length,
        oldest_wait=round((utcnow() - oldest).total_seconds()) if oldest else None,
        workers=workers,
        graders=[worker for worker in workers if worker.lane == Lane.VERDICTS and not worker.sandbox_problem],
        set_aside=db.session.execute(set_aside.order_by(CodeSubmission.id)).all(),
    )
