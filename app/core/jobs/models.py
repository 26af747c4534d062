"""The tables of jobs and of workers' heartbeats."""

from collections.abc import Collection
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from app.core.database import NEVER_REUSE_IDS, Base, belongs_to, utcnow

HEARTBEAT_SECONDS = 4
LEASE = timedelta(seconds=20)  # a job whose worker has been quiet for this long goes to another


class Lane(StrEnum):
    """A queue with its own workers, so that work in one never waits behind another's."""

    VERDICTS = "verdicts"
    RUNS = "runs"  # a student tries their code; it gives way to verdicts
    DIAGNOSES = "diagnoses"  # what follows a verdict: its cause, or questions on code that passes
    SEARCHES = "searches"  # for a faulty line, which takes long
    DRAWINGS = "drawings"
    DRAFTS = "drafts"  # an author waits for a lesson to be checked, or an exercise to be tried
    REGRADES = "regrades"
    OUTBOUND = "outbound"  # waits for another service
    MAIL = "mail"  # is paced, and may wait ten minutes for a reply
    CHORES = "chores"


class Job(Base):
    """Work that is still to be done. The row is deleted in the transaction that stores its outcome."""

    __tablename__ = "jobs"
    __table_args__ = (sa.UniqueConstraint("task", "subject"), sa.Index(None, "lane", "turn", "id"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    task: Mapped[str]
    subject: Mapped[str]  # what it is about; a task is queued once for each
    arguments: Mapped[dict[str, Any]] = mapped_column(default=dict)
    lane: Mapped[str]
    user_id: Mapped[int | None] = mapped_column(belongs_to("users.id"), index=True)
    needs: Mapped[str | None]  # a snapshot or lesson version that the worker must have
    created_at: Mapped[datetime] = mapped_column(default=utcnow)
    turn: Mapped[datetime]  # the order of service
    not_before: Mapped[datetime]  # when it is due; on SQLite, also when its lease ends
    lease: Mapped[str | None]  # its worker's name and a token, while it runs
    tries: Mapped[int] = mapped_column(default=0)
    gave_way: Mapped[bool] = mapped_column(default=False)  # it was preempted
    failed: Mapped[bool] = mapped_column(default=False)  # given up on, until someone queues it again
    error: Mapped[str | None]

    def is_still_held(self) -> sa.ColumnElement[bool]:
        """Return the SQL condition that this worker still holds the job's lease."""
        return (Job.id == self.id) & (Job.lease == self.lease)


class DueJob(NamedTuple):
    """What a dispatcher needs to know of a job."""

    id: int
    lane: str
    needs: str | None
    turn: datetime
    not_before: datetime


DUE_JOB = (Job.id, Job.lane, Job.needs, Job.turn, Job.not_before)


def is_servable(versions: Collection[str]) -> sa.ColumnElement[bool]:
    """Return the SQL condition for jobs that a worker with these versions can run."""
    return Job.needs.is_(None) | Job.needs.in_(versions)


class Heartbeat(Base):
    __tablename__ = "heartbeats"

    worker: Mapped[str] = mapped_column(primary_key=True)
    lane: Mapped[str]
    seen_at: Mapped[datetime]
    unconfined: Mapped[bool]
    lacks_landlock: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    sandbox_problem: Mapped[str | None]


def is_alive() -> sa.ColumnElement[bool]:
    """Return the SQL condition for the heartbeats of live workers."""
    # One from the future was written by a clock that has since been put back.
    return Heartbeat.seen_at.between(utcnow() - timedelta(seconds=15), utcnow() + timedelta(minutes=1))
