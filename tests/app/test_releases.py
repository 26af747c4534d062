"""What each release stored opens whole in this one."""

import json
import shutil
import sqlite3
from contextlib import closing, nullcontext
from datetime import datetime

import pytest
import sqlalchemy as sa

from app.core.database import db
from app.core.jobs.models import Job, Lane
from app.core.schema import current_revision, migrate
from app.core.settings import Settings
from app.domain.content.snapshots import CONTENT_TYPES, digest_of
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.identity.models import User
from app.domain.work.answers.models import Answer
from app.domain.work.submissions.models import CodeSubmission, Result
from app.features.demo.simulation import INSTRUCTOR
from app.web.factory import create_app, prepare
from tests.support.coursework import as_form, stored_answers
from tests.support.databases import POSTGRES, postgres_database
from tests.support.releases import RELEASES, every_grade, row_counts
from tests.support.school import PASSWORD, Person, run_jobs
from tests.support.server import margem

each_release = pytest.mark.parametrize("database", sorted(RELEASES.glob("*.db")), ids=lambda path: path.stem)
BUSY = RELEASES / "1.0.0-busy.db"  # stopped in a live round, with uploads and a regrade in its queue


def recorded(database):
    return json.loads(database.with_suffix(".json").read_text())


def rows_in(database, query):
    with closing(sqlite3.connect(f"file:{database}?immutable=1", uri=True)) as connection:
        return connection.execute(query).fetchall()


def as_its_release_left_it(database, settings):
    """Put the file's rows in an empty database of the tests' kind, under that release's schema."""
    settings.data.mkdir()
    shutil.copyfile(database, settings.data / "margem.db")
    if settings.uses_sqlite:
        return
    source, target = (
        sa.create_engine(url, poolclass=sa.NullPool)
        for url in (Settings(data=settings.data).database, settings.database)
    )
    with source.connect() as rows:
        migrate(target, current_revision(rows))
        (schema := sa.MetaData()).reflect(rows, only=lambda name, _: name != "alembic_version")
        with target.begin() as copy:
            for table in schema.sorted_tables:
                if found := rows.execute(table.select()).mappings().all():
                    copy.execute(table.insert(), found)
            for table, last_id in rows_in(database, "SELECT * FROM sqlite_sequence WHERE seq"):
                copy.exec_driver_sql(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), {last_id})")


@pytest.fixture(params=["upgraded", "restored"])
def opened(request, database, tmp_path):
    """This release's application, on the database as it was upgraded in place or restored from a backup."""
    with postgres_database() if POSTGRES else nullcontext() as url:
        settings = Settings(data=tmp_path / "data", database_url=url)
        if request.param == "upgraded":
            as_its_release_left_it(database, settings)
        else:
            assert margem(settings, "restore", database).exit_code == 0
        prepare(settings)
        with (app := create_app(settings)).app_context():
            yield app
            db.session.close()
            db.engine.dispose()


def signed_in(app, login):
    person = Person(app)
    person.post("/login", {"login": login, "password": PASSWORD})
    return person


@each_release
def test_every_row_grade_password_and_report_is_kept_and_the_first_instructor_owns_it(database, opened):
    expected, counts = recorded(database), row_counts()
    counts |= {f"{kind}_answers": len(stored_answers(kind)) for kind in ("block", "open")}
    # A regrade with checks that have changed since can never be applied, so its jobs go.
    counts["jobs"] += len(rows_in(database, "SELECT id FROM jobs WHERE task = 'regrade'"))
    assert [table for table, count in expected["rows"].items() if counts[table] < count] == []
    assert every_grade(datetime.fromisoformat(expected["now"])) == expected["grades"]

    assert db.session.scalars(sa.select(User.email).filter_by(is_admin=True)).all() == [INSTRUCTOR]
    assert db.session.scalars(sa.select(User.email).join(Membership).filter_by(is_owner=True)).all() == [INSTRUCTOR]

    instructor = signed_in(opened, INSTRUCTOR)
    pages = [f"submissions/{number}" for number in db.session.scalars(sa.select(CodeSubmission.id))]
    pages += [f"students/{number}" for number in db.session.scalars(sa.select(User.id).where(User.student_id != ""))]
    pages += [f"students/{each.user_id}/items/{each.item_id}" for each in db.session.scalars(sa.select(Answer))]
    assert {instructor.get(f"/courses/1/{page}", follow_redirects=False).status_code for page in pages} == {200}


@each_release
def test_a_snapshot_read_and_written_again_has_the_same_digest(database):
    column = "digest" if database.name.startswith("1.0.0") else "version"
    # An exam asks nothing itself, so its snapshot is empty.
    snapshots = rows_in(database, f"SELECT {column}, kind, content FROM snapshots WHERE kind != 'exam'")
    assert snapshots
    for digest, kind, content in snapshots:
        assert digest_of(CONTENT_TYPES[kind].model_validate_json(content)) == digest


@pytest.mark.parametrize("database", [BUSY])
def test_a_busy_installation_goes_on_where_it_stopped(opened, shared_sandbox):
    asked = dict(rows_in(BUSY, "SELECT id, snapshot_id FROM items WHERE kind != 'code'"))
    assert asked.items() <= {item.id: item.snapshot_id for item in db.session.scalars(sa.select(Item))}.items()

    assert run_jobs(opened, Lane.VERDICTS, shared_sandbox) == 3
    graded = sa.select(Result.submission_id).filter_by(is_current=True).order_by(Result.submission_id)
    assert db.session.scalars(graded).all() == list(range(1, 42))
    # The checks have changed since, so the regrade that had begun could never be applied.
    assert not db.session.scalar(sa.select(Job).filter_by(lane=Lane.REGRADES))
    assert run_jobs(opened, Lane.CHORES, shared_sandbox) == 1

    voter = signed_in(opened, "student2@example.org")
    last_id = sum(seq for _, seq in rows_in(BUSY, "SELECT * FROM sqlite_sequence WHERE name LIKE '%_answers'"))
    voter.submit(voter.get("/courses/1/live"), "#block form", as_form([True] * 4))
    newest = stored_answers("block")[-1]
    assert (newest.id, newest.live_round) == (last_id + 1, 1)


@pytest.mark.parametrize("database", [BUSY])
def test_a_students_export_holds_all_that_it_did(opened):
    expected = recorded(BUSY)["export"]
    records = json.loads(signed_in(opened, INSTRUCTOR).post(f"/courses/1/people/{expected['student']}/export").data)[
        "records"
    ]

    assert set(records) >= set(expected["tables"]) - {"block_answers", "open_answers"}
    for kind in ("block", "open"):
        (then,) = expected["records"][f"{kind}_answers"]
        (now,) = (answer for answer in records["answers"] if answer["kind"] == kind)
        assert (then | {"id": now["id"]}).items() <= now.items()
