"""Deliver jobs to workers: through `embedded` on SQLite, and through `postgres` across machines."""

from collections.abc import Collection, Generator, Sequence
from typing import Any, Protocol

import sqlalchemy as sa

from app.core.database import db
from app.core.jobs import embedded
from app.core.jobs.models import DUE_JOB, DueJob, Job, Lane


class Dispatcher(Protocol):
    """The functions that the modules `embedded` and `postgres` both provide."""

    def dispatch(self, jobs: Sequence[DueJob]) -> None:
        """Have each job delivered at its `not_before`, if the present transaction commits."""

    def deliveries(self, lane: Lane, versions: Collection[str], *, wait: bool) -> Generator[sa.Update]:
        """Yield, for each due job, the UPDATE that claims it.

        A job is delivered again unless the generator is resumed.
        """

    def keep_alive(self, job: Job) -> None:
        """Record that the job's worker is still running it."""

    def resume(self) -> None:
        """Dispatch the jobs that came with an upgrade or a backup."""


def dispatcher() -> Dispatcher:
    if db.engine.name == "sqlite":
        return embedded
    from app.core.jobs import postgres  # needs the `postgres` extra

    return postgres


def write_and_dispatch(statement: sa.Insert | sa.Update, rows: Sequence[dict[str, Any]] | None = None) -> bool:
    """Insert or reschedule jobs, and dispatch them. Return whether the statement affected any."""
    db.session.flush()
    written = db.session.connection().execute(statement.returning(*DUE_JOB, Job.failed), rows).all()
    if due := [DueJob._make(row[:-1]) for row in written if not row.failed]:
        dispatcher().dispatch(due)
    return bool(written)
