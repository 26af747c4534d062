"""Run is free, limited in rate, kept briefly, and never in a verdict's way."""

import io
import json
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.jobs import preemption
from app.core.jobs.models import Job, Lane
from app.domain.work.submissions.models import CodeSubmission
from app.features.workbench import runs
from app.features.workbench.run_models import CodeRun
from tests.support.school import at_once, run_jobs, soup, text_of
from tests.support.solvers import SOLVER, WRONG_BIAS

HOUR = timedelta(hours=1)


def address(room, slug="soft-margin"):
    return f"{room.url}/exercises/{room.item('code', slug).id}"


@pytest.fixture
def start(room):
    return lambda person, source=SOLVER, **fields: person.post(f"{address(room)}/runs", {"code": source, **fields})


@pytest.fixture
def run(start, work_off):
    def run(person, source=SOLVER, **fields):
        path = start(person, source, **fields).request.path
        work_off(Lane.RUNS)
        return person.get(path)

    return run


def count(model):
    return db.session.scalar(sa.select(sa.func.count()).select_from(model))


def choices(room, student):
    return [option["value"] for option in soup(student.get(address(room))).select("[name=input] option")]


def test_a_run_waits_shows_its_numbers_and_is_no_submission(room, student, start, work_off):
    waiting = start(student, WRONG_BIAS)
    status = soup(waiting).select_one("#run-status")
    assert (
        soup(waiting).select("meta[http-equiv=refresh]") and student.get(status["data-progress"]).text == "run-queued:1"
    )
    assert student.get(status["data-progress"].replace("job", "")).status_code == 404
    assert work_off(Lane.RUNS) == 1 and student.get(status["data-progress"]).text == ""

    result = text_of(student.get(waiting.request.path), "#run-result")
    assert "Checks passed: 3 of 4" in result and "up to 30 in five minutes" in result
    assert "The dual objective is 6.779" in result and "b is -0.3865" in result
    grade = room.grade(student, "code", "soft-margin")
    assert (grade.used, grade.score, count(CodeSubmission), count(Job)) == (0, None, 0, 0)
    for other in (room.add(), room.instructor):
        assert not soup(other.get(waiting.request.path)).select("#run-result")


def test_what_comes_out_of_the_sandbox_stays_text(student, run):
    page = soup(run(student, SOLVER, input="typed", call="print('<img src=x>')\nraise ValueError('<script>')"))
    assert page.select_one("#run-result pre").text == "<img src=x>\n"
    assert "ValueError: <script>" in page.select_one(".run-error").text and not page.select(
        "#run-result :is(img, script)"
    )


def test_an_error_in_a_notebook_is_placed_in_its_cell(student, run):
    cells = ["import numpy as np", "def fit_soft_margin(X, y, C):\n    return X[999]"]
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})
    error = soup(run(student, "", file=(io.BytesIO(notebook.encode()), "a.ipynb"))).select_one(".run-error")
    assert error.strong.text == "Code cell 2, line 2:" and error.select_one(".marked").text.strip() == "return X[999]"


def test_the_last_failing_instance_is_offered_once_a_report_has_shown_one(room, student, start, run, work_off):
    assert choices(room, student) == ["public", "typed"]
    assert soup(student.get(address(room))).select_one("[name=call]").text.strip() == "fit_soft_margin(X, y, C)"
    assert start(student, input="failing").status_code == 422

    report = room.upload(student, "soft-margin", WRONG_BIAS).request.path
    work_off()
    assert choices(room, student) == ["public", "failing", "typed"]
    failure = soup(run(student, WRONG_BIAS, input="failing")).select("#run-result .check p")[-1].text
    assert failure.startswith("b is ") and failure.partition(". ")[0] in text_of(student.get(report))


def test_runs_do_not_pile_up(room, student, start, run, clock):
    path = f"{address(room)}/runs"
    first, second = at_once(*[(student, path, {"code": SOLVER})] * 2)
    assert first.location == second.location
    start(student, WRONG_BIAS)
    assert (count(CodeRun), count(Job)) == (1, 1)
    assert "Only your latest run" in text_of(student.get(first.location))

    clock.shift(2 * HOUR)
    other = room.add()
    start(other)
    assert db.session.scalars(sa.select(CodeRun.user_id)).all() == [other.id]


def test_past_the_limit_a_run_is_refused_with_the_time_to_wait(room, student, start, clock, monkeypatch):
    monkeypatch.setattr(runs, "MAX_RUNS", 2)
    assert [start(student, f"x = {number}").status_code for number in (1, 1, 1, 2)] == [200] * 4
    clock.shift(timedelta(seconds=130))
    refused = start(student, "x = 3")
    assert refused.status_code == 429 and "Run again in 3 minutes" in text_of(refused)
    assert start(room.add()).status_code == 200 and "in line" in text_of(room.upload(student, "soft-margin", SOLVER))
    clock.shift(timedelta(seconds=171))
    assert start(student, "x = 3").status_code == 200


@pytest.mark.parametrize("fields", [{"code": " "}, {"call": ""}, {"call": "x" * 2001}, {"call": "\0"}])
def test_bad_input_is_refused_before_it_is_queued(room, student, fields):
    page = student.post(f"{address(room)}/runs", {"code": SOLVER, "input": "typed", "call": "1"} | fields)
    assert page.status_code == 422 and text_of(page, "#run-status") and count(Job) == 0


def test_students_run_from_the_opening_on_and_staff_at_any_time(room, student, start):
    room.item("code", "soft-margin", opens_at=utcnow() + HOUR)
    assert (start(student).status_code, start(room.instructor).status_code) == (422, 200)
    room.item("code", "soft-margin", opens_at=None, closes_at=utcnow() - HOUR)
    assert start(student).status_code == 200


def test_a_run_waits_for_verdicts_and_is_dropped_if_they_keep_coming(app, room, student, start, monkeypatch, clock):
    for _ in range(2):
        room.upload(room.add(), "soft-margin", SOLVER)
    db.session.execute(sa.update(Job).filter_by(subject="1").values(lease="busy"))
    waiting = start(student)
    assert "Submissions are being graded first" in text_of(waiting)
    clock.shift(timedelta(seconds=1))
    monkeypatch.setattr(preemption, "CHECK_INTERVAL", timedelta(0))
    monkeypatch.setattr(preemption, "time", SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: clock.shift(60)))

    assert run_jobs(app, Lane.RUNS, grader="never used") == 1
    assert "could not run your code just now" in text_of(student.get(waiting.request.path))
    assert start(student).request.path != waiting.request.path


def test_a_slow_run_gives_way_to_a_quick_one(app, room, student, start, shared_sandbox, monkeypatch):
    monkeypatch.setattr(preemption, "FIRST_RUN_SECONDS", 0)
    monkeypatch.setattr(preemption, "CHECK_INTERVAL", timedelta(0))
    start(student, "def fit_soft_margin(X, y, C):\n    while True: pass")
    other = room.add()
    quick = start(other).request.path
    run_jobs(app, Lane.RUNS, shared_sandbox, limit=2)
    assert "4 of 4" in text_of(other.get(quick)) and db.session.scalars(sa.select(Job.user_id)).all() == [student.id]
