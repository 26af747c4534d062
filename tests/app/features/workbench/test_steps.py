"""The step slider of a submission and of a failing Run, as a browser without scripts gets it."""

import json

import pytest
import sqlalchemy as sa

from app.core.database import db
from app.core.jobs.models import Job, Lane
from app.domain.courses.members.models import Role
from app.domain.work.submissions.models import CodeSubmission, Result
from app.domain.work.submissions.seeds import hidden_seed
from app.features.workbench.run_models import CodeRun
from grading.runner import PUBLIC_SEED, Grader
from tests.support.school import soup, text_of
from tests.support.solvers import SOLVER, WRONG_BIAS, WRONG_STEP


@pytest.fixture
def url(room):
    return f"{room.url}/exercises/{room.item('code', 'soft-margin').id}"


@pytest.fixture
def diagnosed(room, student, work_off):
    def send(source):
        path = room.upload(student, "soft-margin", source).request.path
        work_off()
        work_off(Lane.DIAGNOSES)
        return student.get(path)

    return send


@pytest.fixture
def run(student, url, work_off):
    def start(source):
        path = student.post(f"{url}/runs", {"code": source}).request.path
        work_off(Lane.RUNS)
        return student.get(path)

    return start


def caption(page):
    (shown,) = soup(page).select(".step-caption.shown")
    return " ".join(shown.text.split()), json.loads(shown["data-marks"])


def test_a_report_leads_to_its_first_wrong_step_beside_the_code(room, student, url, diagnosed):
    link = soup(diagnosed(WRONG_STEP + "# </div><script>\n")).select_one("#steps-link")["href"]
    for reader in (student, room.add(Role.INSTRUCTOR)):
        page = reader.get(link)
        text, marks = caption(page)
        assert "First wrong step" in text and "broke the equality constraint" in text
        assert {mark["line"]: mark["kind"] for mark in marks} == {24: "wrong-step"}
    steps = soup(page).select_one("#steps[open]")
    slider = steps.select_one("[type=range]")
    rows = [row.text for row in steps.select(".step-table tbody tr")]
    assert len(rows) == int(slider["max"]) + 1 and "First wrong step" in rows[int(slider["value"])]
    assert "alpha[j] -= t" in steps.select_one(".step-lines.shown").text and not steps.select("script")
    assert room.add().get(link).status_code == 404

    student.post(f"{url}/draft", {"text": "# another idea", "stamp": "a1", "stamps": ""})
    folded = soup(student.get(url)).select_one("#steps:not([open])")
    assert folded.select_one(".step-other-code a")["href"] == link


def test_with_no_wrong_step_it_says_so_and_a_cause_with_no_slider_still_marks_its_lines(student, url, diagnosed):
    report = diagnosed(WRONG_BIAS)
    page = student.get(url)
    assert "No single step was proved wrong" in text_of(page) and caption(page)[0].startswith("The result")
    assert not soup(page).select(".step-flag, .is-wrong, .step-fault")

    result = db.session.scalar(sa.select(Result))
    result.report = json.dumps({name: part for name, part in json.loads(result.report).items() if name != "trace"})
    db.session.commit()
    steps = soup(student.get(url)).select_one("#steps")
    marks = json.loads(steps.select_one("[data-marks]")["data-marks"])
    assert not steps.select("[type=range]") and marks[-1]["text"].startswith("The cause")
    assert [mark["line"] for mark in marks] == json.loads(result.report)["cause"]["lines"]
    assert soup(again := student.get(report.request.path)).select("#cause") and not soup(again).select("#steps-link")


def test_a_failing_run_gets_its_slider_for_no_attempt_and_from_no_hidden_draw(
    room, student, run, work_off, monkeypatch
):
    seeds, harness = [], Grader._harness
    result = run(WRONG_STEP)
    monkeypatch.setattr(Grader, "_harness", lambda *given, **more: seeds.append(given[3]) or harness(*given, **more))
    for _ in range(2):
        waiting = student.submit(result, "[data-find-step]")
    path = waiting.request.path
    assert "Looking for the cause" in text_of(waiting) and work_off(Lane.DIAGNOSES) == 1
    assert "First wrong step" in caption(student.submit(result, "[data-find-step]"))[0]
    assert seeds[0] == PUBLIC_SEED and hidden_seed(room.item("code", "soft-margin")) not in seeds
    assert db.session.scalar(sa.select(CodeSubmission)) is None and db.session.scalar(sa.select(Job)) is None
    other = room.add()
    assert other.get(path).status_code == other.post(path).status_code == 404

    assert not soup(run(SOLVER)).select("[data-find-step]")
    passing = db.session.scalar(sa.select(CodeRun.id))
    assert student.get(path).status_code == student.post(f"{room.url}/runs/{passing}/steps").status_code == 404
