"""On SQLite the `jobs` table is the queue: a worker leases a row, and another takes it if the lease runs out.

A commit that queues a job wakes a worker of its lane through a pipe, which the server's processes inherit. Idle
workers also look at the table now and then, for retries, expired leases and the jobs of other commands.
"""

import os
import select
from collections.abc import Collection, Generator, Sequence
from contextlib import suppress
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.core.database import db, rows_changed, utcnow
from app.core.jobs.models import LEASE, DueJob, Job, Lane, is_servable

RESCAN_SECONDS = 2.0
MAX_WAKE_UPS = 64  # for one batch of jobs: a worker that is awake goes on until none is due


class Notifications:
    """A pipe that holds a byte for each job that was queued. It has no lock that a killed process could keep."""

    def __init__(self) -> None:
        self._read_end, self._write_end = os.pipe()
        os.set_blocking(self._read_end, False)
        os.set_blocking(self._write_end, False)

    def send(self) -> None:
        with suppress(BlockingIOError):  # it is full, so no worker is waiting
            os.write(self._write_end, b".")

    def wait(self, seconds: float) -> None:
        select.select([self._read_end], [], [], seconds)
        with suppress(BlockingIOError):  # there was none, or another worker took it
            os.read(self._read_end, 1)


_notifications: dict[str, Notifications] = {lane: Notifications() for lane in Lane}


def dispatch(jobs: Sequence[DueJob]) -> None:
    db.session.info.setdefault("lanes_to_wake", []).extend(job.lane for job in jobs[:MAX_WAKE_UPS])


@sa.event.listens_for(Session, "after_commit")
def _wake_workers(session: Session) -> None:
    for lane in session.info.pop("lanes_to_wake", ()):
        _notifications[lane].send()


def resume() -> None:
    """Do nothing: workers find the jobs in the table."""


def keep_alive(job: Job) -> None:
    rows_changed(sa.update(Job).where(job.is_still_held()).values(not_before=utcnow() + LEASE))


def _is_due(now: datetime | sa.BindParameter[datetime]) -> sa.ColumnElement[bool]:
    return (Job.not_before <= now) & ~Job.failed


def deliveries(lane: Lane, versions: Collection[str], *, wait: bool) -> Generator[sa.Update]:
    due = sa.select(Job.id).where(_is_due(sa.bindparam("now")), Job.lane == lane, is_servable(versions))
    first_due = due.order_by(Job.turn, Job.id).limit(1)
    with db.engine.connect() as connection:
        while True:
            now = utcnow()
            if job_id := connection.scalar(first_due, {"now": now}):
                yield sa.update(Job).where(Job.id == job_id, _is_due(now)).values(not_before=now + LEASE)
            elif wait:
                _notifications[lane].wait(RESCAN_SECONDS)
            else:
                return
