"""Preempt long jobs when new ones are waiting, so that a few endless loops do not hold up a class."""

import time
from collections.abc import Collection
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.orm import aliased

from app.core.database import db, utcnow
from app.core.jobs.models import Job, Lane, is_servable

# A job is preempted only within this time after it was queued, so none waits for ever.
DEFERRAL = timedelta(minutes=5)
FIRST_RUN_SECONDS = 2.0
# A job that has waited this long has no idle worker to take it.
CHECK_INTERVAL = timedelta(seconds=0.5)


class Preempted(Exception):
    """Raised by a task to go back to the queue, without using a try."""


class PreemptionCheck:
    """Tells a running job when to stop: it has run for long, and a job that may be quick is waiting in `lane`."""

    def __init__(self, job: Job, lane: str, first_run_seconds: float, *conditions: sa.ColumnElement[bool]) -> None:
        self._lane = lane
        self._until = job.created_at + DEFERRAL
        self._conditions = conditions
        self._next_check = time.monotonic() + first_run_seconds

    def should_preempt(self) -> bool:
        now = utcnow()
        if time.monotonic() < self._next_check or now > self._until:
            return False
        self._next_check = time.monotonic() + CHECK_INTERVAL.total_seconds()
        waiting = sa.select(Job.id).filter_by(lane=self._lane, failed=False, lease=None, gave_way=False)
        waiting = waiting.where(Job.not_before < now - CHECK_INTERVAL, *self._conditions)
        try:
            with db.engine.connect() as connection:
                return connection.scalar(waiting.limit(1)) is not None
        except sa.exc.OperationalError:
            return False


def turn_after_preemption(job: Job) -> datetime:
    """Return a preempted job's turn. A slow verdict or Run goes behind quick ones; any other keeps its place."""
    return job.created_at + DEFERRAL if job.lane in (Lane.VERDICTS, Lane.RUNS) else job.turn


def slow_job_check(job: Job, versions: Collection[str]) -> PreemptionCheck:
    """Return the check by which a slow job gives way in its own lane, to jobs that this worker can run."""
    goes_first = Job.turn < turn_after_preemption(job)
    return PreemptionCheck(job, job.lane, 0 if job.gave_way else FIRST_RUN_SECONDS, goes_first, is_servable(versions))


def wait_for_graders(job: Job) -> PreemptionCheck:
    """Wait until the graders have no backlog, and return the check for a background job.

    Even at low priority, work on other cores slows the graders.
    """
    other = aliased(Job)
    is_grading = sa.exists().where(other.lane == Lane.VERDICTS, other.lease.is_not(None))
    watch = PreemptionCheck(job, Lane.VERDICTS, 0, is_grading)
    while watch.should_preempt():
        time.sleep(CHECK_INTERVAL.total_seconds())
    return watch
