"""Declare tasks and queue them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Protocol

import sqlalchemy as sa

from app.core.database import db, insert, utcnow
from app.core.jobs.dispatch import write_and_dispatch
from app.core.jobs.models import LEASE, Heartbeat, Job, Lane, is_alive

# Each job that a person already has waiting puts their next one this much further back.
FAIR_SHARE = timedelta(seconds=30)


class Save(Protocol):
    """Writes a task's outcome. It runs at most once, in the transaction that deletes the job."""

    def __call__(self) -> None: ...


class TaskFailed(Exception):
    """An expected failure, such as a service that is away. Staff see the message, so it holds no secret."""

    def __init__(self, message: str, *, wait: timedelta | None = None, final: bool = False) -> None:
        """`wait` is the least time until the next try. After a `final` failure there is none."""
        super().__init__(message)
        self.wait = wait or timedelta()
        self.final = final


@dataclass(frozen=True)
class Task:
    """A kind of job. `work` does the slow part without writing, and returns the function that saves the outcome."""

    name: str
    lane: Lane
    work: Callable[[Job], Save | None]
    max_tries: int
    first_wait: timedelta  # before the second try; it doubles each time
    give_up: Callable[[Job], None] | None
    longest_wait: timedelta  # the longest that one of its jobs is ever postponed

    def enqueue(
        self,
        subject: object,
        arguments: dict[str, Any] | None = None,
        *,
        user_id: int | None = None,
        needs: str | None = None,
        behind: timedelta = timedelta(),
    ) -> None:
        """Queue the task when the transaction commits, unless it is queued for this subject. A failed one restarts.

        Jobs that are queued within `behind` of it go first.
        """
        if user_id is not None:
            waiting = sa.select(sa.func.count(Job.id)).filter_by(user_id=user_id, lane=self.lane, failed=False)
            behind += FAIR_SHARE * db.session.execute(waiting).scalar_one()
        self.enqueue_all({subject: arguments or {}}, user_id=user_id, needs=needs, behind=behind)

    def enqueue_all(
        self,
        arguments_by_subject: Mapping[Any, dict[str, Any]],
        *,
        user_id: int | None = None,
        needs: str | None = None,
        behind: timedelta = timedelta(),
    ) -> None:
        """Queue the task for many subjects at once, in their order."""
        now = utcnow()
        fresh: dict[str, Any] = {
            "needs": needs,
            "turn": now + behind,
            "not_before": now,
            "created_at": now,
            "tries": 0,
            "failed": False,
            "gave_way": False,
            "lease": None,
        }
        rows = [
            {"task": self.name, "subject": str(subject), "arguments": arguments, "lane": self.lane, "user_id": user_id}
            | fresh
            for subject, arguments in arguments_by_subject.items()
        ]
        if rows:
            new = insert(Job)
            restart = {name: new.excluded[name] for name in ("arguments", *fresh)}
            upsert = new.on_conflict_do_update(
                index_elements=["task", "subject"], set_=restart, where=Job.failed.is_(True)
            )
            write_and_dispatch(upsert, rows)

    def reschedule(self, subject: object, moment: datetime) -> None:
        """Set when the subject's job runs, unless it is running already."""
        waiting = sa.update(Job).filter_by(task=self.name, subject=str(subject), lease=None)
        write_and_dispatch(waiting.values(not_before=moment, turn=moment, created_at=moment))

    def job(self, subject: object) -> Job | None:
        query = sa.select(Job).filter_by(task=self.name, subject=str(subject))
        return db.session.scalar(query.execution_options(populate_existing=True))


TASKS: dict[str, Task] = {}


def task(
    name: str,
    lane: Lane,
    *,
    max_tries: int = 3,
    first_wait: timedelta = timedelta(seconds=1),
    give_up: Callable[[Job], None] | None = None,
    longest_wait: timedelta = timedelta(),
) -> Callable[[Callable[[Job], Save | None]], Task]:
    """Declare a task, in a feature's `tasks.py`. Its name is stored with its jobs, so it never changes."""

    def declare(work: Callable[[Job], Save | None]) -> Task:
        longest = max(longest_wait, first_wait * 2 ** (max_tries - 1))
        TASKS[name] = Task(name, lane, work, max_tries, first_wait, give_up, longest)
        return TASKS[name]

    return declare


def reschedule_stranded_jobs(lanes: Collection[Lane]) -> None:
    """Make due any job that is scheduled later than its task ever waits, as happens when a clock is put back."""
    now = utcnow()
    soon = now + 2 * LEASE
    later = sa.select(Job.id, Job.task, Job.not_before).where(Job.lane.in_(lanes), ~Job.failed, Job.not_before > soon)
    for job in db.session.execute(later).all():
        if job.task in TASKS and job.not_before > soon + TASKS[job.task].longest_wait:
            stranded = sa.update(Job).filter_by(id=job.id, not_before=job.not_before)
            write_and_dispatch(stranded.values(not_before=now, turn=now, created_at=now))


def places_in_queue(lane: Lane) -> dict[int, int]:
    """Return the place of each job that no live worker holds, by its id. Place 1 is next."""
    is_running = sa.exists().where(Job.lease.startswith(Heartbeat.worker + "/"), is_alive())
    waiting = sa.select(Job.id).filter_by(lane=lane, failed=False).where(Job.lease.is_(None) | ~is_running)
    return {job_id: place for place, job_id in enumerate(db.session.scalars(waiting.order_by(Job.turn, Job.id)), 1)}
