"""A throw-away installation on loopback, with a class, for load and fault scenarios."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

import psutil
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.jobs.models import Heartbeat, Job, Lane, is_alive
from app.core.settings import Settings
from app.domain.content.snapshots import lessons
from app.domain.courses.items.listing import course_items
from app.domain.courses.members.models import Course, Membership, Role
from app.domain.courses.setup.lessons import add_lesson
from app.domain.identity.models import User
from app.domain.identity.passwords import hash_password
from app.web.factory import create_app, prepare

PASSWORD = "a benchmark's password"
SOLVER = Path(__file__).with_name("solver.py").read_text()
MARGEM = str(Path(sys.executable).with_name("margem"))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_until_up(url: str) -> None:
    for _ in range(600):
        with suppress(OSError), urllib.request.urlopen(url, timeout=10):
            return
        time.sleep(0.1)
    raise SystemExit(f"{url} did not come up")


def family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return float(sum(sum(process.cpu_times()[:2]) for process in processes))


def verdict(conditions: dict[str, bool]) -> None:
    """Print what held and what did not, and exit accordingly."""
    for condition, holds in conditions.items():
        print("ok    " if holds else "FAILED", condition)
    raise SystemExit(0 if all(conditions.values()) else 1)


class Installation(ExitStack):
    def __init__(
        self,
        students: int,
        *,
        database_url: str | None = None,
        under: Path | None = None,
        draw_ahead: bool = False,
        **variables: str,
    ) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="margem-bench-", dir=under)))
        self.settings = Settings(data=self.folder / "data", database_url=database_url, draw_ahead=draw_ahead)
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("MARGEM_")}
        self.environment |= {
            "MARGEM_DATA": str(self.settings.data),
            "MARGEM_DATABASE_URL": database_url or "",
            "MARGEM_DRAW_AHEAD": str(draw_ahead),
            **variables,
        }
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.enter_context(tempfile.NamedTemporaryFile("w+"))  # noqa: SIM115 (the stack closes it)
        prepare(self.settings)
        self.app = create_app(self.settings)
        self.enter_context(self.app.app_context())
        self.callback(db.engine.dispose)
        self._enrol(students)

    def _enrol(self, count: int) -> None:
        course, password_hash = Course(name="Benchmark", lesson_mode="self-study"), hash_password(PASSWORD)
        people = [
            User(name=f"Person {n}", email=f"p{n}@example.org", password_hash=password_hash) for n in range(count + 1)
        ]
        self.instructor, *self.students = people
        self.instructor.can_create_courses = True
        for person in people:
            role = Role.INSTRUCTOR if person is self.instructor else Role.STUDENT
            db.session.add(Membership(course=course, user=person, role=role))
        db.session.flush()
        add_lesson(course, lessons()["svm"])
        self.course, self.home = course, f"/courses/{course.id}"
        self.items = {(item.kind, item.slug): item for item in course_items(course)}
        db.session.commit()

    def start(self, *arguments: str, **variables: str) -> psutil.Popen:
        """Run a `margem` command until the installation is closed."""
        process = psutil.Popen(
            [MARGEM, *arguments], env=self.environment | variables, stdout=self.log, stderr=subprocess.STDOUT
        )
        self.callback(self.stop, process)
        return process

    def stop(self, process: psutil.Popen) -> None:
        if process.poll() is None:
            process.send_signal(signal.SIGTERM)
            process.wait(30)

    def __enter__(self) -> Self:
        self.serve()
        return self

    def serve(self) -> None:
        """Start the server, and wait until it is ready."""
        self.server = self.start("serve", "--port", str(self.port))
        wait_until_up(f"{self.url}/healthz")
        self.wait_for_graders(int(self.environment.get("MARGEM_GRADERS", self.settings.graders)))

    def count(self, *conditions: sa.ColumnElement[bool]) -> int:
        found = db.session.execute(sa.select(sa.func.count()).where(*conditions)).scalar_one()
        db.session.commit()
        return found

    def wait_for_graders(self, graders: int) -> None:
        for _ in range(600):
            if self.count(Heartbeat.lane == Lane.VERDICTS, is_alive()) >= graders:
                return
            time.sleep(0.2)
        raise SystemExit(f"The graders did not start:\n{self.output}")

    def wait_for_verdicts(self, seconds: int = 900) -> None:
        deadline = time.monotonic() + seconds
        while self.count(Job.lane == Lane.VERDICTS, ~Job.failed) and time.monotonic() < deadline:
            time.sleep(0.5)

    def wait_for_jobs(self, seconds: int = 300) -> None:
        """Wait until no job is running or due."""
        deadline = time.monotonic() + seconds
        while self.count(Job.lease.is_not(None) | (Job.not_before <= utcnow()), ~Job.failed):
            if time.monotonic() > deadline:
                raise SystemExit(f"The jobs did not end:\n{self.output}")
            time.sleep(0.2)

    def cpu_of(self, *roles: str) -> float:
        """Seconds of CPU so far, of the processes with these roles and of all that they have started."""
        seconds = 0.0
        for process in (member for role in roles for child in self.children(role) for member in family(child)):
            with suppress(psutil.NoSuchProcess):
                seconds += sum(process.cpu_times()[:4])
        return seconds

    def children(self, role: str) -> list[psutil.Process]:
        """The supervisor's processes with this role: web, grader, foreground or background."""
        found = []
        for child in self.server.children():
            with suppress(psutil.Error):
                found += [child] * (child.name() == role)
        return found

    def megabytes(self) -> float:
        """Proportional set size: memory that processes share is counted once."""
        return float(sum(process.memory_full_info().pss for process in family(self.server)) / 2**20)

    @property
    def output(self) -> str:
        return Path(self.log.name).read_text()
