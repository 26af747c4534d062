"""Run an installation's processes: the web server, the graders and the other workers."""

import gc
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import click
from flask import Flask
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

from app.core.database import Base, db
from app.core.jobs.models import Lane
from app.core.jobs.worker import Worker, beat_forever
from app.core.schema import storage_errors
from app.domain.content.snapshots import installed_versions, lessons
from app.features.backups.tasks import KEEPS_BACKUPS, back_up_if_due
from app.features.mail.tasks import resume_mail
from app.web.middleware import Middleware
from app.web.supervisor import ProcessRole, exit_on_signals, supervise

BACKGROUND_NICE = 10
# Somebody is looking at a page that waits for these, so they run at the graders' priority.
FOREGROUND_LANES = (Lane.DRAWINGS, Lane.DRAFTS)
GRADER_LANES = (Lane.VERDICTS, Lane.RUNS, Lane.DIAGNOSES)
BACKGROUND_LANES = tuple(lane for lane in Lane if lane not in (*GRADER_LANES, *FOREGROUND_LANES))
SANDBOXED_LANES = (Lane.SEARCHES, Lane.DRAFTS, Lane.REGRADES)


def run_web(app: Flask, host: str, port: int) -> None:
    # A thread that holds SQLite's write lock needs the GIL back quickly after each statement.
    sys.setswitchinterval(0.001)
    gc.set_threshold(50_000)  # a term's grades are some 100,000 rows, and none of them is in a cycle
    multiprocessing.set_start_method("fork", force=True)  # so that Granian's workers inherit the application
    server = Granian(
        "margem",
        address=host if ":" in host else socket.gethostbyname(host),
        port=port,
        interface=Interfaces.RSGI,
        websockets=False,
        http=HTTPModes.http1,
        workers=app.config["SETTINGS"].web_processes,
        # These count connections, and every phone in the hall keeps some open.
        backlog=8192,
        backpressure=8192,
        workers_kill_timeout=3,
        log_level=LogLevels.error,
    )
    server.serve(target_loader=partial(Middleware, app), wrap_loader=False)  # type: ignore[arg-type]


def run_grader(app: Flask, *, unconfined: bool, diagnoses: bool) -> None:
    """Run the lanes of verdicts, of Runs and, with `diagnoses`, theirs, each in a thread."""
    with storage_errors(), app.app_context():
        versions = installed_versions()
        installed = lessons().values()
    lanes = [lane for lane in GRADER_LANES if diagnoses or lane != Lane.DIAGNOSES]
    with ExitStack() as stack:
        workers = [stack.enter_context(Worker(app, lane, versions, unconfined=unconfined)) for lane in lanes]
        workers[0].warm_up(installed)
        _work_forever(workers)


def run_foreground(app: Flask, *, unconfined: bool) -> None:
    with storage_errors(), app.app_context():
        versions = installed_versions()
    _run_lanes(app, FOREGROUND_LANES, versions, unconfined=unconfined)


def run_background(app: Flask, *, unconfined: bool, backups: bool) -> None:
    _lower_priority()
    with storage_errors(), app.app_context():
        versions = list(installed_versions())
        if backups:
            versions.append(KEEPS_BACKUPS)
            back_up_if_due()
        resume_mail()
        db.session.commit()
    _run_lanes(app, BACKGROUND_LANES, versions, unconfined=unconfined)


def _run_lanes(app: Flask, lanes: Iterable[Lane], versions: Collection[str], *, unconfined: bool) -> None:
    """Run each lane in a thread."""
    with ExitStack() as stack:
        workers = [
            stack.enter_context(Worker(app, lane, versions, unconfined=unconfined and lane in SANDBOXED_LANES))
            for lane in lanes
        ]
        _work_forever(workers)


def _lower_priority() -> None:
    """Lower this process's priority, and that of its session (see "autogroup" in sched(7))."""
    os.nice(BACKGROUND_NICE)
    with suppress(OSError):  # the kernel has no such groups, or another was set in the last 0.1 s
        Path("/proc/self/autogroup").write_text(str(BACKGROUND_NICE))


def _work_forever(workers: list[Worker]) -> None:
    # Not sooner: there was no job to hand back, and an import can turn the exit into an error of its own.
    exit_on_signals()
    first, *others = workers
    for work in (partial(beat_forever, workers), *(worker.work_forever for worker in others)):
        threading.Thread(target=_work_or_restart, args=[work], daemon=True).start()
    first.work_forever()


def _work_or_restart(work: Callable[[], None]) -> None:
    """Run a thread's work. If it ends, stop the process, so that the supervisor restarts every lane."""
    try:
        work()
    finally:
        os.kill(os.getpid(), signal.SIGTERM)


def worker_roles(app: Flask, *, unconfined: bool, backups: bool = False) -> list[ProcessRole]:
    """Return the graders, and the foreground and background processes."""
    # A cause costs less than half of a verdict, on average.
    graders = [
        ProcessRole("grader", partial(run_grader, app, unconfined=unconfined, diagnoses=number % 2 == 0))
        for number in range(app.config["SETTINGS"].graders)
    ]
    foreground = ProcessRole("foreground", partial(run_foreground, app, unconfined=unconfined))
    background = ProcessRole("background", partial(run_background, app, unconfined=unconfined, backups=backups))
    return [*graders, foreground, background]


def run_roles(app: Flask, roles: list[ProcessRole], on_start: Callable[[], None]) -> None:
    """Fork a process for each role. They share what has been loaded by now, but must share no database connection."""
    Base.registry.configure()
    app.url_map.update()
    with app.app_context():
        db.engine.dispose()
    supervise(roles, on_start)


def require_free_port(host: str, port: int) -> None:
    """Refuse a port that is in use. Granian shares ports, so a second server would take half of the requests."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise click.ClickException(f"Cannot listen on {host}, port {port}: {error.strerror}") from None


def serve_forever(app: Flask, host: str, port: int, greeting: str, *, unconfined: bool = False) -> None:
    """Run the web server and the workers, and print the greeting once the server takes connections."""

    def greet() -> None:
        for _ in range(600):
            with suppress(OSError), socket.create_connection((host, port), timeout=1):
                break
            time.sleep(0.1)
        click.echo(greeting)

    web = ProcessRole("web", partial(run_web, app, host, port))
    workers = worker_roles(app, unconfined=unconfined, backups=app.config["SETTINGS"].backups_kept > 0)
    run_roles(app, [web, *workers], greet)
