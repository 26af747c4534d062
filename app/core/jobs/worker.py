"""The worker, which runs one lane's jobs, one at a time."""

import logging
import os
import socket
import threading
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import timedelta

import sqlalchemy as sa
from flask import Flask, g

from app.core.database import db, rows_changed, utcnow
from app.core.jobs import running
from app.core.jobs.dispatch import dispatcher
from app.core.jobs.models import HEARTBEAT_SECONDS, Heartbeat, Job, Lane
from app.core.jobs.queue import reschedule_stranded_jobs
from grading.lessons import Lesson
from grading.runner import Grader, SandboxUnavailable

HEARTBEATS_BETWEEN_SANDBOX_TRIES = 15
SANDBOX_IDLE_SECONDS = 600

log = logging.getLogger(__name__)


def worker_grader() -> Grader:
    """Return the grader of the worker that is running the current task."""
    worker: Worker = g.worker
    return worker.grader()


class Worker(ExitStack):
    """Runs a lane's jobs. Leaving its `with` block requeues the current job and stops the sandbox."""

    def __init__(self, app: Flask, lane: Lane, versions: Collection[str], *, unconfined: bool = False) -> None:
        super().__init__()
        self.app = app
        self.lane = lane
        self.versions = versions
        self.unconfined = unconfined
        self.name = f"{socket.gethostname()}:{os.getpid()}:{lane}"
        self.sandbox_problem: str | None = None
        self._grader: Grader | None = None
        self._job: Job | None = None
        self._busy = threading.Lock()  # held while a job may use the sandbox
        self._keep_sandbox_until = 0.0
        self._stopped = threading.Event()
        self.callback(self._shut_down)

    def grader(self) -> Grader:
        """Start the sandbox on first use, and prove that it confines."""
        if self._grader is None:
            with ExitStack() as starting:
                grader = starting.enter_context(Grader(unconfined=self.unconfined))
                if not self.unconfined:
                    grader.verify()
                self.push(starting.pop_all())
            self._grader = grader
        return self._grader

    def work(self, *, wait: bool = False, limit: int | None = None) -> int:
        """Run the jobs that are due, and return how many ran."""
        count = 0
        with (
            self.app.app_context(),
            closing(dispatcher().deliveries(self.lane, self.versions, wait=wait)) as deliveries,
        ):
            for delivery in deliveries:
                count += self._run(delivery)
                if count == limit or self._stopped.is_set():
                    break
        return count

    def _run(self, delivery: sa.Update) -> bool:
        with self._busy, self.app.app_context():
            g.worker = self
            self._job = job = running.claim(delivery, self.name)
            try:
                if job:
                    running.run(job)
            except BaseException:
                self._requeue_current_job()
                raise
            self._job = None
            self._keep_sandbox_until = time.monotonic() + SANDBOX_IDLE_SECONDS
            return job is not None

    def _requeue_current_job(self) -> None:
        job = self._job
        self._job = None
        if job:
            with suppress(sa.exc.OperationalError):
                running.requeue(job)

    def work_forever(self) -> None:
        while not self._stopped.is_set():
            try:
                self.work(wait=True)
            except sa.exc.OperationalError as error:
                log.warning("The database did not answer: %s", error.orig)
            time.sleep(1)

    def warm_up(self, lessons: Iterable[Lesson]) -> None:
        """Wait until the sandbox passes its self-test, and then preload every exercise's checks."""
        while self._grader is None:
            try:
                self.grader()
            except SandboxUnavailable as error:
                self.sandbox_problem = str(error)
                log.error("Code is not being graded, because the sandbox is unavailable: %s", error)
                for _ in range(HEARTBEATS_BETWEEN_SANDBOX_TRIES):
                    beat([self])
                    time.sleep(HEARTBEAT_SECONDS)
        self.sandbox_problem = None
        for lesson in lessons:
            for exercise in lesson.exercises:
                try:
                    self._grader.warm_up(lesson.folder, exercise)
                except Exception:
                    log.exception("The checks of %s/%s are broken", lesson.id, exercise.id)

    def release_idle_sandbox(self) -> None:
        """Stop the fork servers unless a job has run lately. The next job starts those that it needs."""
        if self._grader and self._busy.acquire(blocking=False):
            try:
                if time.monotonic() > self._keep_sandbox_until:
                    self._grader.close()
            finally:
                self._busy.release()

    def record_heartbeat(self) -> None:
        """Renew the current job's lease, and record that this worker is alive."""
        if self._stopped.is_set():
            return
        if job := self._job:
            dispatcher().keep_alive(job)
        state = {"seen_at": utcnow(), "unconfined": self.unconfined, "sandbox_problem": self.sandbox_problem}
        state["lacks_landlock"] = bool(self._grader and self._grader.lacks_landlock)
        if not rows_changed(sa.update(Heartbeat).filter_by(worker=self.name).values(state)):
            db.session.add(Heartbeat(worker=self.name, lane=self.lane, **state))

    def _shut_down(self) -> None:
        """Requeue the current job, which may be running in another thread, and delete the heartbeat."""
        self._stopped.set()
        with suppress(sa.exc.OperationalError), self.app.app_context():
            self._requeue_current_job()
            db.session.execute(sa.delete(Heartbeat).filter_by(worker=self.name))
            db.session.commit()


def beat(workers: Sequence[Worker]) -> None:
    """Record the heartbeats of a process's workers, in one transaction."""
    with suppress(sa.exc.OperationalError), workers[0].app.app_context():
        for worker in workers:
            worker.record_heartbeat()
        reschedule_stranded_jobs([worker.lane for worker in workers])
        if any(worker.lane == Lane.CHORES for worker in workers):
            rows_changed(sa.delete(Heartbeat).where(Heartbeat.seen_at < utcnow() - timedelta(hours=1)))
        db.session.commit()


def beat_forever(workers: Sequence[Worker]) -> None:
    while True:
        beat(workers)
        for worker in workers:
            worker.release_idle_sandbox()
        time.sleep(HEARTBEAT_SECONDS)
