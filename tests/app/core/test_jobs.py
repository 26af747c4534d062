import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import psutil
import pytest
import sqlalchemy as sa
from flask import g

from app.core.database import db, utcnow
from app.core.jobs import embedded, postgres, preemption, running
from app.core.jobs.models import Heartbeat, Job, Lane
from app.core.jobs.worker import Worker, beat
from app.domain.content.snapshots import installed_versions
from app.domain.grades.corrections import regrades
from app.domain.work.submissions import tasks
from app.domain.work.submissions.models import Result
from app.features.similarity.tasks import compare
from app.web.factory import prepare
from tests.support.coursework import program
from tests.support.databases import POSTGRES
from tests.support.school import run_jobs, soup, text_of
from tests.support.solvers import SOLVER, WRONG_BIAS


@pytest.fixture
def claim(room, student):
    """There is one upload in the queue. Call this to take it, as a worker that then goes quiet."""
    room.upload(student, "soft-margin", SOLVER)

    def claim(versions=None):
        db.session.commit()
        versions = versions or installed_versions()
        if not POSTGRES:
            return next(
                (running.claim(each, "quiet") for each in embedded.deliveries(Lane.VERDICTS, versions, wait=False)),
                None,
            )
        queues = [postgres.queue_name(Lane.VERDICTS, version) for version in versions]
        worker = db.session.scalar(sa.text("SELECT procrastinate_register_worker_v1()"))
        fetch = sa.text("SELECT args FROM procrastinate_fetch_job_v2(CAST(:queues AS varchar[]), :worker)")
        delivery = db.session.scalar(fetch, {"queues": queues, "worker": worker})
        return delivery and running.claim(postgres.claim_statement(**delivery), "quiet")

    return claim


def let_leases_expire(app):
    if not POSTGRES:
        db.session.execute(sa.update(Job).values(not_before=utcnow()))
        return
    db.session.execute(sa.text("UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1 minute'"))
    run_jobs(app, Lane.CHORES)  # any worker rescues them


def test_a_claimed_job_is_nobody_elses_until_its_lease_ends(app, claim, work_off):
    assert claim()
    assert (claim(), work_off()) == (None, 0)
    let_leases_expire(app)
    assert claim().tries == 2


def test_a_worker_that_lost_its_lease_stores_nothing(app, claim, work_off, shared_sandbox, monkeypatch):
    slow = claim()
    let_leases_expire(app)
    assert work_off() == 1

    monkeypatch.setattr(tasks, "worker_grader", lambda: shared_sandbox)
    g.worker = Worker(app, Lane.VERDICTS, ())
    running.run(slow)

    assert len(db.session.scalars(sa.select(Result)).all()) == 1


def test_a_worker_claims_only_what_its_lessons_can_grade(app, claim):
    assert Worker(app, Lane.VERDICTS, {"another version"}).work() == 0
    assert claim()


def test_a_job_that_is_handed_back_is_delivered_again_at_no_cost(claim):
    running.requeue(claim())
    assert claim().tries == 1


def test_a_job_is_queued_only_if_its_transaction_commits(app, work_off):
    tasks.grade.enqueue(1)
    db.session.rollback()
    if POSTGRES:
        assert db.session.scalar(sa.text("SELECT count(*) FROM procrastinate_jobs")) == 0
    assert work_off() == 0


def test_starting_again_queues_nothing_twice(settings, claim, work_off):
    prepare(settings)
    assert claim()
    assert work_off() == 0


def test_similar_code_does_not_wait_for_a_regrade(app, room, student):
    item = room.item("code", "soft-margin")
    program(item, student, 1, source=SOLVER)
    regrades.start(room.owner, item)
    compare.enqueue(item.id)

    assert run_jobs(app, compare.lane, limit=1) == 1
    assert db.session.scalars(sa.select(Job.task)).all() == ["regrade"]


def test_a_submission_that_keeps_killing_its_worker_is_set_aside_for_free(app, room, student, claim, work_off):
    for _ in range(tasks.grade.max_tries):
        claim()
        let_leases_expire(app)
    work_off()

    grade = room.grade(student, "code", "soft-margin")
    assert (grade.status, grade.used) == ("pending", 0)
    status = room.instructor.get(f"{room.url}/status")
    assert student.user.name in text_of(status)

    room.instructor.submit(status, "main form")
    work_off()
    assert room.grade(student, "code", "soft-margin").score == 1


@pytest.fixture
def slow_then_quick(room, student, monkeypatch):
    """A slow right solver is in the queue, and a quick one behind it. Returns the slow one's page."""
    monkeypatch.setattr(preemption, "FIRST_RUN_SECONDS", 0.1)
    monkeypatch.setattr(preemption, "CHECK_INTERVAL", timedelta(0))
    page = room.upload(
        student, "soft-margin", "import time\nnap = [time.sleep(0.5)]\n" + SOLVER.replace("):\n", "):\n    nap\n", 1)
    )
    room.upload(room.add(), "soft-margin", SOLVER)
    return page.request.path


def graded_in_order():
    return db.session.scalars(sa.select(Result.submission_id).where(Result.score == 1).order_by(Result.id)).all()


def test_a_long_job_gives_way_and_then_earns_its_full_score(slow_then_quick, app, student, shared_sandbox, work_off):
    run_jobs(app, Lane.VERDICTS, shared_sandbox, limit=1)
    shown = text_of(student.get(slow_then_quick))
    assert "quicker submissions go first" in shown and "number 2 in line" in shown
    assert tasks.grade.job(1).tries == 0

    work_off()
    assert graded_in_order() == [2, 1]


def test_a_job_that_has_waited_long_enough_gives_way_no_more(slow_then_quick, work_off):
    db.session.execute(sa.update(Job).values(created_at=utcnow() - preemption.DEFERRAL))
    work_off()
    assert graded_in_order() == [1, 2]


def test_a_diagnosis_waits_and_stops_while_the_graders_are_behind(app, room, student, shared_sandbox, monkeypatch):
    slow = "import time\nnap = [time.sleep(0.2)]\n" + WRONG_BIAS.replace("):\n", "):\n    nap\n", 1)
    room.upload(student, "soft-margin", slow)
    run_jobs(app, Lane.VERDICTS, shared_sandbox)
    room.upload(room.add(), "soft-margin", SOLVER)
    room.upload(room.add(), "soft-margin", SOLVER)
    monkeypatch.setattr(preemption, "CHECK_INTERVAL", timedelta(0))
    events = []

    def graders(are, lease):
        events.append(are)
        db.session.execute(sa.update(Job).filter_by(task="grade", subject="2").values(lease=lease))
        db.session.commit()

    graders("behind", "busy")
    with monkeypatch.context() as patch:
        waiting = SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: graders("waited for", None))
        patch.setattr(preemption, "time", waiting)
        patch.setattr(tasks, "worker_grader", lambda: graders("behind again", "busy") or shared_sandbox)
        run_jobs(app, Lane.DIAGNOSES, limit=1)
    job = tasks.explain.job(1)
    assert (events, job.gave_way, job.tries) == (["behind", "waited for", "behind again"], True, 0)
    assert job.turn == job.created_at  # it keeps its place among the diagnoses

    graders("idle", None)
    assert run_jobs(app, Lane.DIAGNOSES, shared_sandbox, limit=1) == 1 and tasks.explain.job(1) is None


def test_jobs_queued_in_bulk_are_each_delivered_once_and_failed_ones_restart(work_off):
    compare.enqueue_all({401: {}, 402: {}})
    db.session.execute(sa.update(Job).filter_by(subject="402").values(failed=True, tries=3))
    compare.enqueue_all({subject: {"again": True} for subject in (401, 402, 403)})
    compare.enqueue_all({})
    jobs = db.session.execute(sa.select(Job.arguments, Job.tries).filter_by(task=compare.name).order_by(Job.id)).all()
    assert jobs == [({}, 0), ({"again": True}, 0), ({"again": True}, 0)]
    assert work_off(Lane.CHORES) == 3


def test_a_waiting_worker_is_woken_by_a_new_job(app, monkeypatch):
    monkeypatch.setattr(embedded, "RESCAN_SECONDS", 600)
    monkeypatch.setattr(postgres, "POLL_SECONDS", 600)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(Worker(app, Lane.CHORES, ()).work, wait=True, limit=1)
        time.sleep(1)
        compare.enqueue(404)
        db.session.commit()
        assert waiting.result(timeout=60) == 1


def fork_servers():
    return {child for child in psutil.Process().children() if "grading.sandbox.server" in " ".join(child.cmdline())}


@pytest.mark.sqlite_only
def test_an_idle_worker_stops_its_sandbox_and_starts_it_for_the_next_job(app, room, monkeypatch):
    others = fork_servers()
    with Worker(app, Lane.VERDICTS, installed_versions()) as worker:
        for idle_seconds, servers_left in ((0, 0), (600, 1)):
            monkeypatch.setattr("app.core.jobs.worker.SANDBOX_IDLE_SECONDS", idle_seconds)
            student = room.add()
            room.upload(student, "soft-margin", SOLVER)
            assert worker.work() == 1 and room.grade(student, "code", "soft-margin").score == 1
            worker.release_idle_sandbox()
            assert len(fork_servers() - others) == servers_left


def test_the_status_page_shows_a_queue_that_nobody_serves(room, claim):
    shown = text_of(room.instructor.get(f"{room.url}/status"))
    assert "No code is being graded" in shown and "In the queue 1" in shown


def test_the_status_page_says_what_every_worker_does(app, room):
    with app.app_context():
        db.session.add_all(Heartbeat(worker=lane, lane=lane, seen_at=utcnow(), unconfined=False) for lane in Lane)
        db.session.commit()
    page = soup(room.instructor.get(f"{room.url}/status"))
    assert len({label.text.strip() for label in page.select("#workers strong")} - {""}) == len(Lane)


def test_uploads_dated_by_a_fast_clock_are_graded_once_it_is_put_right(app, room, student, clock, work_off):
    clock.shift(timedelta(hours=3))
    room.upload(student, "soft-margin", SOLVER)
    clock.shift(timedelta(hours=-3))
    beat([Worker(app, Lane.VERDICTS, ())])
    assert work_off() == 1
    assert room.grade(student, "code", "soft-margin").score == 1
