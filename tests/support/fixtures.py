"""The fixtures that every test can use."""

from contextlib import ExitStack, nullcontext

import pytest
import sqlalchemy as sa
import time_machine

from app.core.database import db, utcnow
from app.core.jobs.models import Lane
from app.core.settings import Settings
from app.web.factory import prepare
from grading.lessons.content import Limits
from grading.runner import Grader
from tests.support.application import build_app, fresh_installation, needs_new_app, running_on
from tests.support.databases import POSTGRES, ReusedDatabase, postgres_database
from tests.support.grading import EXERCISES, LESSON
from tests.support.school import Classroom, run_jobs
from tests.support.server import Server


@pytest.fixture(scope="session")
def shared_app(tmp_path_factory):
    """This worker's application, built on a newly migrated installation. Tests ask for `app` instead."""
    with ExitStack() as stack:
        url = stack.enter_context(postgres_database()) if POSTGRES else None
        settings = Settings(data=tmp_path_factory.mktemp("migrated"), database_url=url)
        prepare(settings)
        yield build_app(settings)


@pytest.fixture(scope="session")
def migrated(shared_app):
    """The settings of the installation that tests copy. Its database holds the secrets that `shared_app` signs with."""
    return shared_app.config["SETTINGS"]


@pytest.fixture(scope="session")
def reused_database(migrated):
    """On PostgreSQL, the database that this worker's tests use one after another."""
    with ReusedDatabase(migrated.database_url) if POSTGRES else nullcontext() as database:
        yield database


@pytest.fixture
def settings(request, migrated, reused_database, tmp_path):
    """The settings of a fresh installation, or of `shared_server` in a test that asks for it.

    To change a setting, override this fixture and use `model_copy`.
    """
    if "shared_server" in request.fixturenames:
        yield request.getfixturevalue("shared_server").settings
    else:
        with fresh_installation(migrated, tmp_path, reused_database) as settings:
            yield settings


@pytest.fixture
def app(request, settings, shared_app):
    """The application on this test's installation, with a context in which the test can use `db.session`."""
    is_new = request.node.get_closest_marker("own_app") or needs_new_app(settings)
    with running_on(build_app(settings) if is_new else shared_app, settings) as app:
        yield app
        if is_new:
            db.engine.dispose()


@pytest.fixture
def statements(app):
    """A list that receives every SQL statement that the application runs."""
    statements = []

    def record(_connection, _cursor, statement, *_):
        statements.append(statement)

    sa.event.listen(db.engine, "before_cursor_execute", record)
    yield statements
    sa.event.remove(db.engine, "before_cursor_execute", record)


@pytest.fixture
def room(app):
    return Classroom(app)


@pytest.fixture
def student(room):
    return room.add()


@pytest.fixture(scope="session")
def shared_sandbox():
    with Grader() as grader:
        yield grader


@pytest.fixture(scope="session")
def grade(shared_sandbox):
    """Call it for the real sandbox's report. `steps` follow the verdict; other keywords are limits."""

    def run(exercise_id, source, seed=1, *, precheck=False, steps=(), **limits):
        exercise = EXERCISES[exercise_id].model_copy(update={"limits": Limits(**limits)} if limits else {})
        report = shared_sandbox.grade(LESSON.folder, exercise, source, seed, precheck=precheck)
        for step in steps:
            report = getattr(shared_sandbox, step)(LESSON.folder, exercise, source, seed, report)
        return report

    return run


@pytest.fixture
def work_off(app, shared_sandbox):
    """Call it to run a lane's jobs, by default the uploads, in the real sandbox."""
    return lambda lane=Lane.VERDICTS: run_jobs(app, lane, shared_sandbox)


@pytest.fixture
def server(settings, tmp_path):
    """`margem serve` on this test's installation."""
    with Server(settings, tmp_path / "server.log") as server:
        yield server
    server.assert_no_traceback()


@pytest.fixture(scope="module")
def shared_server(migrated, tmp_path_factory):
    """One `margem serve` for the tests of a file, each with a course of its own. Starting one takes seconds."""
    folder = tmp_path_factory.mktemp("server")
    with fresh_installation(migrated, folder) as settings:
        with Server(settings, folder / "server.log") as server:
            yield server
        server.assert_no_traceback()


@pytest.fixture
def clock():
    """This process's clock, which `shift` and `move_to` set."""
    with time_machine.travel(utcnow()) as traveller:
        yield traveller
