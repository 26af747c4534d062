"""The commands that run an installation, as real processes."""

import os
import resource
import select
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

import psutil
import psycopg
import pytest
import requests
import sqlalchemy as sa

from app.core.database import db
from app.core.jobs.models import Lane
from app.core.jobs.worker import Worker, beat
from app.core.settings import Settings
from app.domain.work.submissions.models import CodeSubmission
from app.features.backups.schedule import due_time
from app.features.backups.tasks import SUBJECT, nightly
from grading.sandbox.fork_server import ForkServer
from tests.support.databases import POSTGRES
from tests.support.folders import ROOT
from tests.support.school import Person, text_of
from tests.support.server import MARGEM, Server, margem
from tests.support.solvers import SOLVER, WRONG_BIAS

# It keeps each confined process alive for longer than `eventually` takes to look again.
SLOW_WRAPPER = """
import time
quick_fit = fit_soft_margin

def fit_soft_margin(X, y, C):
    time.sleep(0.3)
    return quick_fit(X, y, C)
"""


def eventually(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def child(server, role):
    return next(process for process in psutil.Process(server.process.pid).children() if process.name() == role)


def is_up(server):
    try:
        return requests.get(f"{server.url}/healthz", timeout=30).ok
    except requests.ConnectionError:
        return False


def over_http(person):
    token = person.token()
    return {"cookies": {"margem": person.client.get_cookie("margem").value}, "headers": {"X-CSRFToken": token}}


def test_dead_processes_are_replaced_and_none_outlives_the_supervisor(room, student, server):
    for process in [child(server, role) for role in ("web", "grader")]:
        process.kill()
    room.upload(student, "soft-margin", SOLVER)
    eventually(lambda: is_up(server) and room.grade(student, "code", "soft-margin").score == 1)
    # The background worker has planned the next backup.
    eventually(lambda: (job := nightly.job(SUBJECT)) and job.not_before == due_time(1))

    second = subprocess.run(
        [MARGEM, "serve", "--port", str(server.port)], env=server.environment, capture_output=True, text=True
    )
    assert (second.returncode, "Cannot listen" in second.stderr) == (1, True)

    # A connection that crossed a fork would corrupt an SQLite file, and garble PostgreSQL's replies.
    supervisor = psutil.Process(server.process.pid)
    assert {file.path for file in supervisor.open_files()} == {str(server.log)} and not supervisor.net_connections()

    everyone = supervisor.children(recursive=True)
    assert {child(server, role) for role in ("web", "grader", "foreground", "background")} < set(everyone)
    server.process.kill()
    eventually(lambda: not any(process.is_running() and process.status() != "zombie" for process in everyone))


def test_a_grader_that_is_stopped_while_it_imports_the_checks_does_not_blame_them(settings, tmp_path):
    lesson = shutil.copytree(ROOT / "docs/example-lesson", tmp_path / "lesson")
    importing = tmp_path / "importing"
    (lesson / "best_split/checks.py").write_text(
        "import pathlib, time\n"
        f"try: pathlib.Path({str(importing)!r}).touch(); time.sleep(99)\n"
        "except BaseException as error: raise ImportError from error\n"
    )
    with Server(settings.model_copy(update={"lessons": (lesson,)}), tmp_path / "server.log") as server:
        eventually(importing.exists)
        grader = child(server, "grader")
    assert server.process.returncode == 0 and not grader.is_running()
    assert "ERROR" not in server.output and "Traceback" not in server.output


@contextmanager
def storage_failing(server, settings):
    """With SQLite, a disk that takes no more. With PostgreSQL, a database that drops and refuses connections."""
    if settings.uses_sqlite:
        serving = child(server, "web").children(recursive=True)
        for process in serving:
            process.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        yield
        for process in serving:
            process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        return
    name = db.engine.url.database
    db.session.close()
    with psycopg.connect(POSTGRES, autocommit=True) as postgres:
        postgres.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        postgres.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name])
        yield
        postgres.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def test_failing_storage_is_reported_and_then_recovered_from(room, student, shared_server, settings):
    item = room.item("open")
    sent = over_http(student)
    url = f"{shared_server.url}{room.url}/items/{item.id}/answer"
    answer = {"text": "Não me perca", "attempt": 1, "edition": item.snapshot_id[:8]}

    with storage_failing(shared_server, settings):
        refused = requests.post(url, answer, **sent)
    assert (refused.status_code, "Não me perca" in refused.text, room.grade(student, "open").used) == (503, True, 0)

    assert requests.post(url, answer, **sent).ok
    assert room.grade(student, "open").used == 1


def upload_request(room, student):
    """Return the bytes of an upload that earns full marks, and still would without its last five."""
    path = f"{room.url}/exercises/{room.item('code', 'soft-margin').id}"
    body = urlencode(student.form_keys() | {"code": f"{SOLVER}\n# unfinished"})
    head = [
        f"POST {path} HTTP/1.1",
        "Host: x",
        f"Cookie: margem={student.client.get_cookie('margem').value}",
        "Content-Type: application/x-www-form-urlencoded",
        f"Content-Length: {len(body)}",
    ]
    return "\r\n".join([*head, "", body]).encode()


def test_stalled_uploads_hold_up_nobody_and_are_not_stored(room, student, shared_server):
    request = upload_request(room, student)
    uploads = sa.select(sa.func.count(CodeSubmission.id)).filter_by(user_id=student.id)
    with ExitStack() as stack:
        address = ("127.0.0.1", shared_server.port)
        connections = [stack.enter_context(socket.create_connection(address)) for _ in range(51)]
        for connection in connections:
            connection.sendall(request[:-5])
        assert is_up(shared_server)
        answered, _, _ = select.select(connections, [], [], 0)
        assert answered == []

        resumed, *abandoned = connections
        for connection in abandoned:
            connection.shutdown(socket.SHUT_WR)
            connection.recv(100)
        assert db.session.scalar(uploads) == 0

        # The same request is stored once it is whole, so only their missing end kept the others out.
        resumed.sendall(request[-5:])
        assert resumed.recv(100).startswith(b"HTTP/1.1 30")
    assert db.session.scalar(uploads) == 1


def test_the_search_for_a_faulty_line_runs_at_low_priority(room, student, shared_server):
    background = child(shared_server, "background")
    grader = child(shared_server, "grader")
    if grader.nice() > 9:
        pytest.skip("The tests themselves run at too low a priority to leave ten steps below it")
    path = room.upload(student, "soft-margin", WRONG_BIAS + SLOW_WRAPPER).request.path
    eventually(lambda: "verdict-score" in (page := student.get(path).text) and "Looking for the cause" not in page)
    student.post(f"{path}/search")
    seen = set()

    def sees_confined_code():
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            for fork_server in background.children():
                seen.update((os.getsid(process.pid), process.nice()) for process in fork_server.children())
        return seen

    eventually(sees_confined_code)
    # A session of its own would have the scheduler's full share.
    assert seen == {(background.pid, grader.nice() + 10)}
    if Path("/proc/self/autogroup").exists():  # not every kernel groups processes by session
        assert Path(f"/proc/{background.pid}/autogroup").read_text().split()[-1] == "10"


def test_doctor_passes_a_sound_installation_and_names_what_is_broken(settings, tmp_path):
    assert margem(settings, "doctor").exit_code == 0

    (tmp_path / "margem.db").write_bytes(b"not a database" * 100)
    broken = margem(Settings(data=tmp_path), "doctor")
    assert broken.exit_code == 1
    assert "FAILED  database" in broken.output and "ok      sandbox" in broken.output


def test_reset_link_lets_an_instructor_back_in(app, room, settings):
    link = margem(settings, "reset-link", room.instructor.user.email.upper()).stdout.strip()
    page = Person(app).post(link.removeprefix("http://127.0.0.1:8000"), {"password": "a new password"})
    assert page.request.path == f"{room.url}/dashboard"
    assert margem(settings, "reset-link", "nobody@example.org").exit_code == 1


@pytest.mark.parametrize(
    ("name", "value"), [("MARGEM_GRADERS", "many"), ("MARGEM_DATABASE_URL", "mysql://me:secret@x")]
)
def test_a_bad_setting_is_named_without_its_value(name, value):
    result = subprocess.run([MARGEM, "doctor"], env={name: value}, capture_output=True, text=True)
    assert (result.returncode, name in result.stderr, value in result.stderr) == (1, True, False)


def test_a_kernel_without_landlock_is_reported(app, room, settings, monkeypatch):
    monkeypatch.setattr("grading.runner.grader.ForkServer", lambda _mode, libraries: ForkServer("no-files", libraries))
    doctor = margem(settings, "doctor")
    assert (doctor.exit_code, "WARNING sandbox: this kernel has no Landlock" in doctor.output) == (0, True)
    with Worker(app, Lane.VERDICTS, ()) as worker:
        worker.grader()
        beat([worker])
        assert "has no Landlock" in text_of(room.instructor.get(f"{room.url}/status"))
