"""On PostgreSQL, Procrastinate orders the jobs, wakes the workers and notices when one has died.

A delivery names a job and the moment at which it was due. If the job has since been done or rescheduled, the
delivery takes nothing. Procrastinate's loop has a thread of its own: the sandbox belongs to the worker's.
"""

import asyncio
import logging
import queue
import threading
from collections.abc import Collection, Generator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import procrastinate
import psycopg
import sqlalchemy as sa
from procrastinate.exceptions import ConnectorException

from app.core.database import db, utcnow
from app.core.jobs.models import DUE_JOB, HEARTBEAT_SECONDS, LEASE, DueJob, Job, Lane

TASK = "margem"
EPOCH = datetime(2026, 1, 1, tzinfo=UTC)  # a priority has 32 bits, so turns are seconds from here
POLL_SECONDS = 5  # for jobs that no notification announces, such as retries
RESCUING_LANE = Lane.CHORES  # its workers keep looking for the jobs of dead workers, in every lane
Inbox = queue.SimpleQueue[tuple[sa.Update, Future[None]] | None]

log = logging.getLogger(__name__)
logging.getLogger("procrastinate").setLevel(logging.CRITICAL)  # an outage is logged here, in one line
_deferring = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())


class QuietConnection(psycopg.AsyncConnection[Any]):
    """While it waits for a notification, psycopg wakes ten times a second to notice Ctrl-C. This thread gets none."""

    async def wait(self, gen: Any, interval: float = 0, *arguments: Any, **options: Any) -> Any:
        return await super().wait(gen, POLL_SECONDS, *arguments, **options)


def queue_name(lane: str, needs: str | None) -> str:
    """Return Procrastinate's name for the queue. It must fit a LISTEN channel's name, which has 63 bytes."""
    return f"{lane}:{needs[:24]}" if needs else lane


def dispatch(jobs: Sequence[DueJob]) -> None:
    now = utcnow()
    deferred = [
        procrastinate.jobs.Job(
            task_name=TASK,
            task_kwargs={"job": job.id, "due": job.not_before.isoformat()},
            queue=queue_name(job.lane, job.needs),
            priority=-int((job.turn - EPOCH).total_seconds()),
            scheduled_at=job.not_before if job.not_before > now else None,
            lock=None,
            queueing_lock=None,
        )
        for job in jobs
    ]
    try:
        _deferring.job_manager.batch_defer_jobs(deferred, db.session.connection().connection.driver_connection)
    except ConnectorException as error:
        raise sa.exc.OperationalError(None, None, error.__cause__ or error) from None


def claim_statement(job: int, due: str) -> sa.Update:
    return sa.update(Job).filter_by(id=job, not_before=datetime.fromisoformat(due), failed=False)


def resume() -> None:
    jobs = [DueJob(*row) for row in db.session.execute(sa.select(*DUE_JOB).where(~Job.failed).order_by(Job.id))]
    known = set(db.session.execute(sa.text("SELECT (args->>'job')::int, args->>'due' FROM procrastinate_jobs")))
    if unknown := [job for job in jobs if (job.id, job.not_before.isoformat()) not in known]:
        dispatch(unknown)


def keep_alive(job: Job) -> None:
    """Do nothing: Procrastinate has its own heartbeat."""


async def _retry_stalled_jobs(app: procrastinate.App) -> None:
    with suppress(ConnectorException):  # another worker was quicker, or the database is away
        for stalled in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=LEASE.total_seconds()):
            await app.job_manager.retry_job(stalled)


async def _receive(address: str, queues: list[str], wait: bool, inbox: Inbox, stop: Future[None]) -> None:
    """Run Procrastinate's worker, putting each delivery in the inbox, until `stop` is set."""
    connector = procrastinate.PsycopgConnector(
        conninfo=address,
        kwargs={"connect_timeout": 5},
        connection_class=QuietConnection,
        min_size=1,
        max_size=2,
        timeout=5,
    )
    app = procrastinate.App(connector=connector)
    asyncio.get_running_loop().set_exception_handler(lambda _loop, context: log.warning("%s", context["message"]))

    @app.task(name=TASK, retry=True)
    async def hand_over(job: int, due: str) -> None:
        done = Future[None]()
        inbox.put((claim_statement(job, due), done))
        await asyncio.shield(asyncio.wrap_future(done))

    async with app.open_async():
        await _retry_stalled_jobs(app)
        worker = asyncio.create_task(
            app.run_worker_async(
                queues=queues,
                wait=wait,
                delete_jobs="always",
                install_signal_handlers=False,
                fetch_job_polling_interval=POLL_SECONDS,
                abort_job_polling_interval=3600,  # Margem aborts none
                update_heartbeat_interval=LEASE.total_seconds() / 3,
                stalled_worker_timeout=LEASE.total_seconds(),
                shutdown_graceful_timeout=0,
            )
        )
        ends: list[asyncio.Future[None]] = [worker, asyncio.wrap_future(stop)]
        interval = HEARTBEAT_SECONDS if RESCUING_LANE in queues else None
        while True:
            ended, _pending = await asyncio.wait(ends, timeout=interval, return_when=asyncio.FIRST_COMPLETED)
            if ended:
                break
            await _retry_stalled_jobs(app)
        worker.cancel()
        with suppress(asyncio.CancelledError):
            await worker


def deliveries(lane: Lane, versions: Collection[str], *, wait: bool) -> Generator[sa.Update]:
    db.engine.connect().close()  # fails at once while the database is away, where a pool would back off
    address = db.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
    queues = [queue_name(lane, needs) for needs in (None, *versions)]
    inbox = Inbox()
    stop = Future[None]()

    def receive() -> None:
        try:
            asyncio.run(_receive(address, queues, wait, inbox, stop))
        except (ConnectorException, psycopg.Error) as error:
            log.warning("The queue did not answer: %s", error.__cause__ or error)
        finally:
            inbox.put(None)

    thread = threading.Thread(target=receive, daemon=True)
    thread.start()
    try:
        while delivered := inbox.get():
            statement, done = delivered
            yield statement
            done.set_result(None)
    finally:
        stop.set_result(None)
        thread.join(2)
