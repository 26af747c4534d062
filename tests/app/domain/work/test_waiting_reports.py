import sqlalchemy as sa

from app.core.database import db
from app.core.jobs.models import Job, Lane
from app.domain.work.submissions import tasks
from app.domain.work.submissions.models import Result
from grading.runner import GraderFault
from tests.support.school import run_jobs, soup, text_of
from tests.support.solvers import SOLVER, WRONG_BIAS


def watched(page):
    return soup(page).select_one("#progress")


def test_the_watched_state_is_the_pages_at_every_stage(app, room, student, shared_sandbox):
    room.upload(room.add(), "soft-margin", SOLVER)
    page = room.upload(student, "soft-margin", WRONG_BIAS)
    states = []
    for lane in (Lane.VERDICTS, Lane.VERDICTS, Lane.DIAGNOSES, Lane.SEARCHES, Lane.SEARCHES):
        states.append(app.test_client().get(watched(page)["data-progress"]).text)
        assert watched(student.get(page.request.path))["data-state"] == states[-1]
        run_jobs(app, lane, shared_sandbox, limit=1)
    assert states[:3] == ["grade-queued:2", "grade-queued:1", "explain:0"] and states[-1] == ""


def test_progress_needs_the_address_that_the_page_gave(room, student):
    address = watched(room.upload(student, "soft-margin", SOLVER))["data-progress"]
    mistaken = [address.replace("/1-", "/2-"), address[:-1], "/progress/1", "/progress/²-é", f"/progress/{'9' * 30}-0"]
    assert {student.get(path).status_code for path in mistaken} == {404}


def superseded_report(room, student, work_off):
    path = room.upload(student, "soft-margin", WRONG_BIAS).request.path
    room.upload(student, "soft-margin", SOLVER)
    work_off()
    work_off(Lane.DIAGNOSES)
    return path


def test_a_superseded_upload_is_diagnosed_only_if_its_report_is_opened(room, student, work_off):
    path = superseded_report(room, student, work_off)
    assert set(db.session.scalars(sa.select(Result.cause))) == {None}

    for _tab in range(2):
        assert "Looking for the cause" in text_of(student.get(path))
    assert work_off(Lane.DIAGNOSES) == 1
    assert soup(student.get(path)).select("#cause")
    assert work_off(Lane.DIAGNOSES) == 0


def test_a_diagnosis_that_keeps_failing_is_not_asked_for_again(room, student, work_off, shared_sandbox, monkeypatch):
    def break_down(*_arguments):
        raise GraderFault("broken")

    path = superseded_report(room, student, work_off)
    monkeypatch.setattr(shared_sandbox, "explain", break_down)
    student.get(path)
    db.session.execute(sa.update(Job).filter_by(task="explain").values(tries=tasks.explain.max_tries - 1))
    assert work_off(Lane.DIAGNOSES) == 1
    assert watched(student.get(path))["data-state"] == ""
