import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.jobs.models import Lane
from app.core.jobs.queue import reschedule_stranded_jobs
from app.core.jobs.worker import Worker
from app.core.settings import Settings
from app.domain.identity.models import User
from app.features.backups import files, folder, schedule, tasks
from app.features.backups.models import BackupRun
from app.web.factory import create_app
from app.web.serving import worker_roles
from tests.support.school import Person, make_jobs_due, run_jobs, text_of
from tests.support.server import margem


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"backups_kept": 2})


@pytest.fixture
def wake(app, room):
    """Call it to have the server's worker take the job, as it does once that is due. It returns the folder's files."""
    room.instructor.user.is_admin = True
    tasks.back_up_if_due()

    def wake():
        make_jobs_due()
        db.session.commit()
        with Worker(app, Lane.CHORES, [tasks.KEEPS_BACKUPS]) as worker:
            worker.work(limit=1)
        db.session.expire_all()
        return sorted(app.config["SETTINGS"].backups_folder.glob("*"))

    return wake


def days_pass(days):
    """By dating the records back: PostgreSQL's queue goes by a clock of its own."""
    for row, name in ((User, "created_at"), (BackupRun, "at")):
        for each in db.session.scalars(sa.select(row)).all():
            setattr(each, name, getattr(each, name) - timedelta(days=days))


def shown(room):
    return text_of(room.instructor.get(f"{room.url}/status"), "#backups")


def next_try():
    return tasks.nightly.job(tasks.SUBJECT).not_before


def test_one_backup_a_night_is_made_caught_up_and_can_be_restored(app, room, student, settings, wake, tmp_path):
    assert wake() == [] and "No backup has been made yet. The next is due on" in shown(room)
    reschedule_stranded_jobs([Lane.CHORES])
    assert next_try() == schedule.due_time(1)

    days_pass(1)
    tasks.back_up_if_due()
    assert run_jobs(app, Lane.CHORES) == 0  # not on a machine that only grades
    (first,) = wake()
    assert "Opened and checked" in shown(room) and str(first) in shown(room)
    assert first.stat().st_mode & 0o777 == 0o600
    tasks.back_up_if_due()  # as a second machine does when it starts
    assert wake() == [first] and next_try() == schedule.due_time(1)

    room.instructor.user.is_admin = False
    days_pass(5)
    assert "overdue" in shown(room) and str(first) not in shown(room)
    first.unlink()
    (second,) = wake()
    assert "overdue" not in shown(room)

    elsewhere = Settings(data=tmp_path / "elsewhere")
    assert margem(elsewhere, "restore", second).exit_code == 0
    name = student.user.name
    with create_app(elsewhere).app_context():
        assert db.session.get(User, student.id).name == name


def test_failures_are_shown_and_delete_nothing_and_a_success_only_our_oldest(room, settings, wake, monkeypatch):
    settings.backups_folder.mkdir()
    old = [settings.backups_folder / folder.file_name(datetime(year, 1, 1, tzinfo=UTC)) for year in (2020, 2021, 2022)]
    for path in old:
        path.touch()
    days_pass(1)

    def cut_short(path):
        os.truncate(path, path.stat().st_size // 2)

    for target, name, value, words in (
        (folder, "SPARE_BYTES", shutil.disk_usage(settings.data).total, "The disk has no room"),
        (files, "append_checksum", cut_short, "did not pass its check"),
        (folder, "prepare", lambda _folder: (old[0] / "below a file").mkdir(), "cannot be written to"),
    ):
        with monkeypatch.context() as fault:
            fault.setattr(target, name, value)
            assert wake() == old and words in shown(room)
        assert timedelta(minutes=50) < next_try() - utcnow() <= timedelta(hours=1)
    assert "The last nightly backup failed" in text_of(room.instructor.get(f"{room.url}/people"))

    with monkeypatch.context() as fault:  # a fault in Margem itself does not end the backups
        fault.setattr(tasks, "save_copy", None)
        for _ in range(tasks.nightly.max_tries):
            wake()
    assert "The server's log has the details" in shown(room)

    others = [old[0].with_name(name) for name in ("margem-2019-01-01.db", "margem-2019-01-01-030000-000000.db")]
    (left_by_a_kill := settings.backups_folder / ".margem-killed").mkdir()
    for path in (*others, left_by_a_kill / "copy.db"):
        path.touch()
    *left, newest = wake()
    assert left == sorted([*others, old[-1]]) and newest.stat().st_size and "failed" not in shown(room)


def test_night_is_three_in_the_newest_courses_zone_unless_switched_off(app, room, settings, clock):
    room.course.timezone = "Europe/Lisbon"
    for now, last, following in (
        ("2027-03-28 01:59", "2027-03-27 03:00", "2027-03-28 02:00"),  # summer time begins
        ("2027-03-28 02:00", "2027-03-28 02:00", "2027-03-29 02:00"),
    ):
        clock.move_to(datetime.fromisoformat(f"{now}Z"))
        assert [f"{schedule.due_time(days):%F %R}" for days in (0, 1)] == [last, following]
    db.session.add(BackupRun(at=utcnow() + timedelta(days=30), machine="a fast clock", path="", size=1))
    assert schedule.backup_status().is_due

    assert not any(role.run.keywords.get("backups") for role in worker_roles(app, unconfined=False))
    app.config["SETTINGS"] = settings.model_copy(update={"backups_kept": 0})
    room.instructor = Person(app, room.instructor.user)  # their session has not lasted until that date
    assert "switched off" in shown(room) and "next" not in shown(room)
