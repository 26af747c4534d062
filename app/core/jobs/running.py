"""Run one job, so that its outcome is stored once however often it is delivered."""

import logging
import secrets
import traceback

import sqlalchemy as sa

from app.core.database import db, rows_changed, utcnow
from app.core.jobs.dispatch import write_and_dispatch
from app.core.jobs.models import Job
from app.core.jobs.preemption import Preempted, turn_after_preemption
from app.core.jobs.queue import TASKS, TaskFailed

log = logging.getLogger(__name__)


def claim(delivery: sa.Update, worker: str) -> Job | None:
    """Lease the delivered job. Return None if it is done, was rescheduled, or another worker claimed it first."""
    job = db.session.scalar(
        delivery.values(lease=f"{worker}/{secrets.token_hex(8)}", tries=Job.tries + 1).returning(Job)
    )
    db.session.commit()
    if job is not None:
        db.session.expunge(job)
    return job


def _release(job: Job, **changes: object) -> bool:
    db.session.rollback()
    return write_and_dispatch(
        sa.update(Job).where(job.is_still_held()).values({"lease": None, "not_before": utcnow()} | changes)
    )


def requeue(job: Job, **changes: object) -> None:
    """Return the job to the queue without counting the try."""
    _release(job, tries=job.tries - 1, **changes)
    db.session.commit()


def run(job: Job) -> None:
    task = TASKS[job.task]
    if job.tries > task.max_tries:
        _fail(job, TaskFailed("its worker stopped each time"))
        return
    try:
        save = task.work(job)
        # Another worker may have taken over meanwhile. Only the one that deletes the job saves.
        if rows_changed(sa.delete(Job).where(job.is_still_held())) and save:
            save()
        db.session.commit()
    except sa.exc.OperationalError:
        raise
    except Preempted:
        requeue(job, gave_way=True, turn=turn_after_preemption(job))
    except TaskFailed as error:
        _fail(job, error)
    except Exception as error:
        # The message may quote an answer; the type and the frames do not.
        log.error(
            "Job %s raised %s\n%s", job.id, type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
        )
        _fail(job, TaskFailed(type(error).__name__))


def _fail(job: Job, error: TaskFailed) -> None:
    task = TASKS[job.task]
    failed = job.tries >= task.max_tries or error.final or error.wait > task.longest_wait
    outcome = ", given up" if failed else ""
    log.warning("Job %s (%s) failed on try %s%s: %s", job.id, job.task, job.tries, outcome, error)
    again_at = utcnow() + max(task.first_wait * 2 ** (job.tries - 1), error.wait)
    held = _release(job, not_before=again_at, failed=failed, error=str(error))
    if held and failed and task.give_up:
        task.give_up(job)
    db.session.commit()
