import io
import json
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa

from app.core.database import Base, db, utcnow
from app.core.jobs.models import Heartbeat
from app.core.settings import Settings
from app.domain.identity.models import User
from app.features.backups.checksum import TRAILER_BYTES
from app.web.factory import create_app
from tests.support.authoring import teach_example
from tests.support.notebooks import code, notebook
from tests.support.releases import RELEASES
from tests.support.server import margem
from tests.support.solvers import SOLVER


def every_row():
    tables = Base.metadata.sorted_tables
    rows = {table.name: sorted(repr(tuple(row)) for row in db.session.execute(table.select())) for table in tables}
    db.session.close()
    db.engine.dispose()
    return rows


@pytest.fixture
def backup(settings, room, student, work_off, tmp_path):
    room.answer_block(student)
    room.answer_question(student, "Ação ≥ reação")
    room.upload(student, "soft-margin", "", file=(io.BytesIO(notebook(code(SOLVER))), "svm.ipynb"))
    work_off()
    teach_example(room)
    db.session.execute(sa.delete(User).filter_by(id=room.add().id))
    db.session.commit()
    assert margem(settings, "backup", tmp_path / "backup.db").exit_code == 0
    return tmp_path / "backup.db"


def test_a_backup_brings_back_everything_there_and_back_again(settings, backup, tmp_path):
    """With MARGEM_TEST_POSTGRES, this goes from PostgreSQL to SQLite and from SQLite to PostgreSQL."""
    original, elsewhere = every_row(), Settings(data=tmp_path / "elsewhere")
    assert backup.stat().st_mode & 0o777 == 0o600

    assert margem(elsewhere, "restore", backup).exit_code == 0
    with create_app(elsewhere).app_context():
        assert every_row() == original
    margem(elsewhere, "backup", tmp_path / "second.db")

    db.session.execute(sa.update(User).values(name="Changed"))
    db.session.commit()
    every_row()
    assert margem(settings, "restore", "--replace", tmp_path / "second.db").exit_code == 0
    assert every_row() == original
    (displaced,) = settings.data.glob("before-restore-*.db")
    assert "WARNING" not in margem(Settings(data=tmp_path / "undone"), "restore", displaced).output

    db.session.add(newcomer := User(name="New"))
    db.session.commit()
    assert newcomer.id == 4  # not the erased person's 3


def test_nothing_is_overwritten_by_accident(settings, backup):
    original = every_row()
    assert "exists" in margem(settings, "backup", backup).output
    assert "--replace" in margem(settings, "restore", backup).output
    assert every_row() == original

    db.session.add(Heartbeat(worker="a worker", lane="verdicts", seen_at=utcnow(), unconfined=False))
    db.session.commit()
    assert "is running" in margem(settings, "restore", "--replace", backup).output


def flipped(content, place):
    changed = bytearray(content)
    changed[place] ^= 1
    return bytes(changed)


def test_a_backup_that_has_changed_in_any_way_is_refused(settings, backup):
    original, content = every_row(), backup.read_bytes()
    in_an_answer = content.index(json.dumps("Ação ≥ reação").encode()) + 1
    places = [0, 18, 68, 80, in_an_answer, -TRAILER_BYTES - 1, -TRAILER_BYTES, -1]
    places += random.Random(1).sample(range(len(content)), 8)
    damaged = [flipped(content, place) for place in places]
    damaged += [content[:size] for size in (0, len(content) // 2, -TRAILER_BYTES, -1)] + [content + b"\n"]
    with closing(sqlite3.connect(backup)) as editor, editor:
        editor.execute("UPDATE users SET name = ?", ("Long enough for new pages. " * 400,))
    damaged.append(backup.read_bytes())

    for changed in damaged:
        backup.write_bytes(changed)
        result = margem(settings, "restore", "--replace", backup)
        assert result.exit_code == 1 and "damaged" in result.output
    assert every_row() == original and not list(settings.data.glob("before-restore-*"))

    backup.write_bytes(flipped(content, in_an_answer))
    assert (
        "WARNING: This backup is damaged" in margem(settings, "restore", "--replace", "--accept-damage", backup).output
    )
    assert "@ção ≥ reação" in str(every_row()["answers"])


@pytest.mark.parametrize(
    ("release", "statement", "named"),
    [
        ("1.0.0", "UPDATE submissions SET source = source || ' ' WHERE id = 3", "submissions"),
        ("1.1.0", "UPDATE submissions SET source = source || ' ' WHERE id = 3", "submissions"),
        ("1.1.0", "UPDATE snapshots SET content = replace(content, 'true', 'false')", "snapshots"),
        ("1.1.0", "UPDATE blobs SET content = x'00'", "blobs"),
        ("1.1.0", "UPDATE answers SET response = substr(response, 2) WHERE id = 1", "answers"),
        ("1.1.0", "UPDATE results SET report = substr(report, 2) WHERE id = 1", "results"),
        ("1.1.0", "UPDATE answers SET received_at = '2026-13-01 00:00:00' WHERE id = 1", "answers"),
        ("1.1.0", "UPDATE answers SET user_id = 99 WHERE id = 1", "answers"),
        ("1.1.0", "UPDATE users SET name = CAST(x'41ff' AS TEXT)", "users"),
        ("1.1.0", "ALTER TABLE secrets RENAME value TO walue", "damaged"),
    ],
)
def test_a_backup_without_a_checksum_is_checked_as_far_as_its_content_allows(tmp_path, release, statement, named):
    backup = shutil.copy(RELEASES / f"{release}.db", tmp_path)
    with closing(sqlite3.connect(backup)) as editor, editor:
        assert editor.execute(statement).rowcount
    result = margem(Settings(data=tmp_path / "data"), "restore", backup)
    assert result.exit_code == 1 and named in result.output
    assert not list((tmp_path / "data").iterdir())


def test_a_copied_data_folder_is_restored_with_its_latest_commits(tmp_path):
    live = shutil.copy(RELEASES / "1.1.0.db", tmp_path / "margem.db")
    with closing(sqlite3.connect(live, isolation_level=None)) as server:
        server.execute("PRAGMA journal_mode=WAL")
        server.execute("UPDATE users SET name = 'Latest'")
        result = margem(Settings(data=tmp_path / "data"), "restore", live)
    assert "no checksum" in result.output
    with closing(sqlite3.connect(tmp_path / "data" / "margem.db")) as restored:
        assert restored.execute("SELECT DISTINCT name FROM users").fetchall() == [("Latest",)]


def test_a_database_that_is_open_is_not_replaced_and_a_ruined_one_is_kept_as_it_is(tmp_path):
    settings, live = Settings(data=tmp_path), tmp_path / "margem.db"
    restore = ("restore", "--replace", RELEASES / "1.1.0.db")
    margem(settings, *restore)
    with closing(sqlite3.connect(live)) as web_server:
        web_server.execute("PRAGMA journal_mode=WAL")
        web_server.execute("SELECT * FROM users").fetchall()
        assert "has it open" in margem(settings, *restore).output

    live.write_bytes(ruined := b"?" * 100 + live.read_bytes()[100:])
    assert margem(settings, *restore).exit_code == 0
    assert [kept.read_bytes() for kept in tmp_path.glob("before-restore-*")] == [ruined]


def test_a_mistyped_data_folder_is_not_backed_up_as_empty(tmp_path):
    assert "holds no installation" in margem(Settings(data=tmp_path), "backup", tmp_path / "backup.db").output
    assert not list(tmp_path.iterdir())
