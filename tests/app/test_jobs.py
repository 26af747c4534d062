import pytest
import sqlalchemy as sa

from app.database import db, utcnow
from app.jobs import bell, leases
from app.jobs.models import Job, Lane
from app.submissions import tasks
from app.submissions.models import Result
from tests.support.school import text_of
from tests.support.solvers import SOLVER


@pytest.fixture
def claim(settings, room, student):
    """There is one upload in the queue. Call this to take it, as a worker would."""
    room.upload(student, "soft-margin", SOLVER)
    return lambda: leases.claim(Lane.VERDICTS, leases.versions_here(settings))


def let_leases_expire():
    db.session.execute(sa.update(Job).values(not_before=utcnow()))


def test_a_claimed_job_is_nobody_elses_until_its_lease_ends(claim):
    assert claim()
    assert claim() is None
    let_leases_expire()
    assert claim().tries == 2


def test_a_worker_that_lost_its_lease_stores_nothing(claim, work_off, shared_sandbox, monkeypatch):
    slow = claim()
    let_leases_expire()
    assert work_off() == 1

    monkeypatch.setattr(tasks, "worker_grader", lambda: shared_sandbox)
    leases.run(slow)

    assert len(db.session.scalars(sa.select(Result)).all()) == 1


def test_a_worker_claims_only_what_its_lessons_can_grade(claim):
    assert leases.claim(Lane.VERDICTS, {"another version"}) is None


def test_a_submission_that_keeps_killing_its_worker_is_set_aside_for_free(room, student, claim, work_off):
    for _ in range(tasks.grade.max_tries):
        claim()
        let_leases_expire()
    work_off()

    grade = room.grade(student, "code", "soft-margin")
    assert (grade.status, grade.used) == ("pending", 0)
    status = room.instructor.get(f"{room.url}/status")
    assert student.user.name in text_of(status)

    room.instructor.submit(status, "main form")
    work_off()
    assert room.grade(student, "code", "soft-margin").score == 1


def test_an_upload_rings_the_bell(settings, claim):
    assert bell.storage(settings, Lane.VERDICTS).queue_size() == 1


def test_a_lost_queue_loses_no_upload(settings, room, student, work_off):
    bell.storage.cache_clear()
    (settings.data / "queue.db").write_bytes(b"not a database" * 100)

    assert room.upload(student, "soft-margin", SOLVER).status_code == 200
    assert work_off() == 1


def test_the_status_page_shows_a_queue_that_nobody_serves(room, claim):
    shown = text_of(room.instructor.get(f"{room.url}/status"))
    assert "No code is being graded" in shown and "In the queue 1" in shown
