"""Keep the LMS's column equal to the total that each student sees.

The task compares the gradebook with what was last sent, and queues itself again. So it follows marks, overrides,
regrades and passing deadlines alike, and no other feature needs to know of it.
"""

import time
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from flask_babel import _, force_locale
from sqlalchemy.orm import joinedload

from app.core.database import db, utcnow
from app.core.jobs.models import Job, Lane
from app.core.jobs.queue import Save, TaskFailed, task
from app.domain.courses.items.models import Item
from app.domain.grades.gradebook.book import gradebook
from app.domain.grades.gradebook.transcript import Transcript
from app.domain.work.answers.models import Answer
from app.domain.work.submissions.models import CodeSubmission, Use
from app.domain.work.submissions.sharing import for_each_owner
from app.features.lti import handshakes
from app.features.lti.identities import deliveries_of
from app.features.lti.models import Delivery, LmsConnection
from app.features.lti.registration import is_installed
from grading.text import LANGUAGES

INTERVAL = timedelta(minutes=2)
FIRST_RETRY = timedelta(minutes=1)
LAST_RETRY = timedelta(hours=1)
LONGEST_RETRY_AFTER = timedelta(days=1)
CANVAS_LINE_ITEMS = "/api/lti/courses/"
# After this long the job goes to the back of the queue, so that a slow LMS holds up no other chore for long.
TURN_SECONDS = 10

Score = dict[str, Any]


def _score(transcript: Transcript, connection: LmsConnection) -> Score:
    seen = transcript.as_student_sees_it()
    if seen.total is None:
        return {}
    return {"points": seen.total, "out_of": seen.scale, "provisional": seen.provisional, "to": connection.line_item}


def _due(connection: LmsConnection) -> list[tuple[Delivery, Score]]:
    """Return the deliveries that need sending, each with its current score."""
    query = sa.select(Delivery).where(deliveries_of(connection)).options(joinedload(Delivery.user))
    deliveries = db.session.scalars(query.order_by(Delivery.failures, Delivery.user_id)).all()
    book = gradebook(connection.course) if deliveries else {}
    now = utcnow()
    scores = ((row, _score(book[row.user_id], connection)) for row in deliveries if row.user_id in book)
    # After a failure nobody knows what the LMS holds, so even an unchanged score goes again.
    return [(row, score) for row, score in scores if (row.retry_at <= now if row.retry_at else score != row.sent)]


def _last_work(connection: LmsConnection) -> dict[int, datetime]:
    """Return when each student last handed something in."""
    sent = sa.select(CodeSubmission.user_id, CodeSubmission.item_id, CodeSubmission.received_at)
    attempts = for_each_owner(sent.filter_by(use=Use.ATTEMPT))
    work = sa.union_all(sa.select(Answer.user_id, Answer.item_id, Answer.received_at), attempts).subquery()
    latest = sa.select(work.c.user_id, sa.func.max(work.c.received_at)).group_by(work.c.user_id)
    here = work.c.item_id.in_(sa.select(Item.id).filter_by(course_id=connection.course_id))
    return dict(db.session.execute(latest.where(here)).all())


def _comment(delivery: Delivery, score: Score) -> str:
    # Moodle replaces its comment with each score's. Canvas adds each one to a thread.
    is_repeat = delivery.sent.get("provisional") and delivery.sent.get("to") == score.get("to")
    if is_repeat and CANVAS_LINE_ITEMS in score["to"]:
        return ""
    with force_locale((delivery.user.language or LANGUAGES[0]).replace("-", "_")):
        return str(_("Provisional: it counts only the work graded so far.")) if score.get("provisional") else ""


def _timestamp(delivery: Delivery) -> datetime:
    """Return a score's timestamp. Moodle refuses one that is not a whole second later than the last."""
    now = utcnow().replace(microsecond=0)
    return max(now, delivery.tried_at + timedelta(seconds=1)) if delivery.tried_at else now


def _failure(delivery: Delivery, error: TaskFailed) -> dict[str, Any]:
    wait = min(FIRST_RETRY * 2 ** min(delivery.failures, 10), LAST_RETRY)
    wait = max(wait, min(error.wait, LONGEST_RETRY_AFTER))
    return {"failures": delivery.failures + 1, "error": str(error), "retry_at": utcnow() + wait}


def _send(connection: LmsConnection, due: list[tuple[Delivery, Score]]) -> dict[int, dict[str, Any]]:
    """Send the due scores until the time is up. Return the changes to each delivery, by user id."""
    if not is_installed():
        return {delivery.user_id: _failure(delivery, TaskFailed("extra")) for delivery, _score in due}
    from app.features.lti.protocol import RestrictedSession, ScoreRefused, ScoreService

    outcomes: dict[int, dict[str, Any]] = {}
    with RestrictedSession() as session:
        service = ScoreService(connection.platform, str(connection.line_item), session)
        worked_at = _last_work(connection)
        db.session.commit()  # hold no connection while the LMS answers
        deadline = time.monotonic() + TURN_SECONDS
        for position, (delivery, score) in enumerate(due):
            outcome = outcomes[delivery.user_id] = {"tried_at": _timestamp(delivery)}
            try:
                comment = _comment(delivery, score)
                service.send(delivery.subject, score, comment, outcome["tried_at"], worked_at.get(delivery.user_id))
                outcome |= {"sent": score, "failures": 0, "error": None, "retry_at": None}
            except ScoreRefused as error:
                outcome |= _failure(delivery, error)
            except TaskFailed as error:  # the LMS as a whole is away, so the others wait too
                for waiting, _score in due[position:]:
                    outcomes.setdefault(waiting.user_id, {}).update(_failure(waiting, error))
                break
            if time.monotonic() > deadline:
                break
    return outcomes


@task("lti-grades", Lane.OUTBOUND, max_tries=8, first_wait=timedelta(seconds=30))
def send_grades(job: Job) -> Save | None:
    connection = db.session.get(LmsConnection, int(job.subject))
    if connection is None:
        return None
    due = _due(connection) if connection.line_item else []
    outcomes = _send(connection, due) if due else {}

    def save() -> None:
        for user_id, outcome in outcomes.items():
            db.session.execute(
                sa.update(Delivery).filter_by(connection_id=connection.id, user_id=user_id).values(outcome)
            )
        handshakes.delete_expired()
        send_grades.enqueue(connection.id)
        if len(outcomes) == len(due):
            send_grades.reschedule(connection.id, utcnow() + INTERVAL)

    return save


def send_now(connection: LmsConnection) -> None:
    """Send every total again, whatever was sent or failed before."""
    holding = sa.update(Delivery).where(Delivery.tried_at.is_not(None) | Delivery.retry_at.is_not(None))
    db.session.execute(holding.filter_by(connection_id=connection.id).values(retry_at=utcnow()))
    send_grades.enqueue(connection.id)
    send_grades.reschedule(connection.id, utcnow())
