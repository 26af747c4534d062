import csv
import gzip
import io
import json
import sys
from datetime import timedelta

import numpy as np
import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.jobs.models import Lane
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.grades.corrections import regrades
from app.domain.work.submissions import tasks
from app.domain.work.submissions.models import CodeSubmission, Result
from app.domain.work.submissions.seeds import hidden_seed
from tests.support.coursework import program
from tests.support.folders import SAMPLES
from tests.support.school import soup, text_of
from tests.support.solvers import SOLVER, WRONG_BIAS

HOUR = timedelta(hours=1)


def send_file(room, student, name, content):
    return room.upload(student, "soft-margin", "", file=(io.BytesIO(content), name))


def grade_of(room, student):
    return room.grade(student, "code", "soft-margin")


def test_an_upload_waits_in_line_and_the_best_one_counts(room, student, work_off):
    room.upload(room.add(), "soft-margin", SOLVER)
    page = room.upload(student, "soft-margin", SOLVER)
    assert "number 2 in line" in text_of(page)
    assert grade_of(room, student).status == "pending"

    room.upload(student, "soft-margin", WRONG_BIAS)
    assert work_off() == 3

    assert "Every check passed" in text_of(student.get(page.request.path))
    assert (grade_of(room, student).score, grade_of(room, student).used) == (1, 2)


def test_a_wrong_solver_gets_its_mistake_a_picture_and_its_instance(room, student, work_off):
    path = room.upload(student, "soft-margin", WRONG_BIAS).request.path
    work_off()
    assert work_off(Lane.DRAWINGS) == 0
    report = soup(student.get(path))
    assert "Probable cause" in report.text and report.select("a[href*='/pauses/']")

    figure = report.select_one("img.drawing")["src"]
    assert student.get(figure).status_code == 202
    work_off(Lane.DRAWINGS)
    assert b"<svg" in student.get(figure).data
    assert gzip.decompress(student.get(figure, headers={"Accept-Encoding": "gzip"}).data) == student.get(figure).data
    assert {"X", "y", "C"} <= np.load(io.BytesIO(student.get(report.select_one("a[href$='.npz']")["href"]).data)).keys()

    student.post("/language", {"language": "pt-BR"})
    assert soup(student.get(path)).select("h2")[1].text != report.select("h2")[1].text


def test_untidy_uploads_behave_as_listed(room, work_off):
    with (SAMPLES / "uploads/expected.csv").open() as file:
        # The loop would take its full 20 s. Another test gives it a shorter limit.
        cases = [case for case in csv.DictReader(file) if case["file"] != "endless_loop.py"]
    assert cases
    for case in cases:
        student = room.add()
        page = send_file(room, student, case["file"], (SAMPLES / "uploads" / case["file"]).read_bytes())
        work_off()
        report = page if page.status_code == 422 else student.get(page.request.path)
        is_free = case["file"] in ("wrong_name.py", "syntax_error.py", "uses_sklearn.py", "uses_the_reference.py")
        grade = grade_of(room, student)
        assert (grade.score, grade.used) == ((None, 0) if is_free else (float(case["score"]), 1)), case
        assert case["report_mentions"].lower() in text_of(report).lower(), case
        assert not soup(report).select("main script:not([src^='/assets/'])")


def test_an_exception_marks_the_students_own_line(room, student, work_off):
    path = room.upload(
        student, "soft-margin", "def fit_soft_margin(X, y, C):\n    a = 1\n    return a / 0\n"
    ).request.path
    work_off()
    report = student.get(path)
    assert {line.text.strip() for line in soup(report).select(".marked")} == {"return a / 0"}
    assert "ZeroDivisionError" in report.text and "grading" not in text_of(report, "#report")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pdf", b"%PDF-1.7\n"),
        ("a.zip", b"PK\x03\x04\0\0"),
        ("a.py", b""),
        ("a.py", b"#" * 300_000),
        ("a.ipynb", b" " * 22 * 2**20),
    ],
    ids=["pdf", "zip", "empty", "long code", "large notebook"],
)
def test_a_refused_file_costs_no_attempt(room, student, name, content):
    assert send_file(room, student, name, content).status_code in (413, 422)
    assert grade_of(room, student).used == 0


def test_the_same_code_twice_and_the_precheck_are_free(room, student, work_off):
    room.item("code", "soft-margin", attempts=1)
    precheck = room.precheck(student, "soft-margin", WRONG_BIAS)
    room.upload(student, "soft-margin", WRONG_BIAS)
    assert "no attempt was used" in text_of(room.upload(student, "soft-margin", WRONG_BIAS))
    work_off()

    assert "its answer is wrong" in text_of(student.get(precheck))
    refused = room.upload(student, "soft-margin", SOLVER)
    assert "no attempts left" in text_of(refused) and "def fit_soft_margin" in text_of(refused, "textarea")
    assert grade_of(room, student).used == 1 and grade_of(room, student).score < 1


def test_one_student_cannot_fill_the_queue_or_hold_up_another(room, student):
    replies = [room.upload(student, "soft-margin", f"{SOLVER}# {number}").status_code for number in range(3)]
    assert replies == [200, 200, 422]
    assert "number 2 in line" in text_of(room.upload(room.add(), "soft-margin", SOLVER))


def test_lateness_goes_by_receipt_and_the_best_after_the_penalty_counts(room, student, work_off):
    room.item("code", "soft-margin", closes_at=utcnow() + HOUR, late_days=1 / 24, late_penalty=0.9)
    room.upload(student, "soft-margin", WRONG_BIAS)
    room.item("code", "soft-margin", closes_at=utcnow())
    room.upload(student, "soft-margin", SOLVER)
    work_off()

    on_time = db.session.scalars(sa.select(CodeSubmission).order_by(CodeSubmission.id)).first()
    assert 0.1 < grade_of(room, student).score == on_time.result.score < 1


def test_solutions_wait_for_every_exercise_to_close(room, student):
    address = f"{room.url}/exercises/{room.item('code', 'soft-margin', released_at=utcnow()).id}/solution"
    assert student.get(address).status_code == 409

    room.instructor.send(
        f"{room.url}/rules/lessons/svm/exercises", {"release": "automatic", "closes_at": "2020-01-01T00:00"}
    )
    assert "def fit_soft_margin" in soup(student.get(address)).text


def test_staff_can_try_an_exercise_without_leaving_a_grade(room, work_off):
    path = room.upload(room.instructor, "soft-margin", SOLVER).request.path
    work_off()
    assert "Every check passed" in text_of(room.instructor.get(path))
    assert grade_of(room, room.instructor).score is None


@pytest.mark.parametrize("suffix", ["py", "ipynb"])
def test_the_untouched_starter_costs_no_attempt(room, student, suffix):
    for item in (item for item in course_items(room.course) if item.kind == "code"):
        starter = student.get(f"{room.url}/exercises/{item.id}/starter.{suffix}")
        page = student.post(f"{room.url}/exercises/{item.id}", {"file": (io.BytesIO(starter.data), f"a.{suffix}")})
        assert "as in the starter" in text_of(page) and room.grade(student, "code", item.slug).used == 0


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("data.csv", "x1,x2,y\n1,2,-1\n", "defines nothing"),
        ("notes.txt", "A função fit_soft_margin resolve o dual.\nÉ isso, d'accord?", "defines nothing"),
        ("svm.R", "fit_soft_margin <- function(X, y, C) {\n  0\n}", "defines nothing"),
        ("svm.R", "fit_soft_margin = function(X, y, C) {\n  0\n}", "defines nothing"),
        ("other.py", "def fit_hinge(X, y, C):\n    return X[0], 0\n", "It fits the exercise"),
        ("long.py", SOLVER + "\n" * 250_000, "too many lines"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_no_attempt_is_refused_at_no_cost(room, student, name, content, said):
    page = send_file(room, student, name, content.encode())
    assert (page.status_code, said in text_of(page), grade_of(room, student).used) == (422, True, 0)
    if fitting := soup(page).select_one("#fitting"):
        assert fitting["href"] == f"{room.url}/exercises/{room.item('code', 'hinge').id}#code"


def test_blank_lines_do_not_swell_a_report(room, student):
    stored = program(room.item("code", "soft-margin"), student, 0, source="a = 1" + "\n" * 25_000 + "b = 2\n")
    lines = soup(student.get(f"{room.url}/submissions/{stored.id}")).select(".source-line")
    assert [int(line["data-line"]) for line in lines] == [1, 2, 3, 4, 25_001]


with (SAMPLES / "uploads-colab/expected.csv").open() as listed:
    COLAB = list(csv.DictReader(listed))


@pytest.mark.parametrize("case", COLAB, ids=lambda case: case["file"])
def test_colab_uploads_behave_as_listed(room, student, work_off, case):
    if case["file"] == "newer_python.py" and sys.version_info >= (3, 12):
        case = {**case, "score": "1", "report_mentions": ""}
    page = send_file(room, student, case["file"], (SAMPLES / "uploads-colab" / case["file"]).read_bytes())
    report = student.get(page.request.path) if work_off() else page
    grade = grade_of(room, student)
    assert (grade.score, grade.used) == ((1, 1) if case["score"] == "1" else (None, 0))
    assert case["report_mentions"].lower() in text_of(report).lower()


def test_a_class_is_refused_with_its_adapter(room, student):
    source = "class SVM:\n    def fit(self, X, y, C):\n        self.alpha, self.b = 0, 0\n"
    assert "model.fit(X=X, y=y, C=C)" in text_of(room.upload(student, "soft-margin", source), "#adapter textarea")


def test_a_precheck_says_whether_it_is_right_and_hands_in_the_same_code(room, student, work_off):
    for source, said in (
        (SOLVER.replace("alpha, w, b", "alpha, -w, b"), "answer is wrong"),
        (SOLVER, "Right on the public"),
    ):
        path = room.precheck(student, "soft-margin", source)
        work_off()
        page = student.get(path)
        assert said in text_of(page)
    other = room.add()
    assert "no longer kept" in text_of(other.submit(page, ".verdict form", {"csrf_token": other.token()}))
    student.submit(page, ".verdict form")
    work_off()
    assert (grade_of(room, student).score, grade_of(room, student).used) == (1, 1)
    history = text_of(student.get(f"{room.url}/exercises/{room.item('code', 'soft-margin').id}"))
    assert "Pre-check passed" in history and "Pre-check failed" in history


@pytest.mark.parametrize("is_searched", [True, False])
def test_the_line_is_sought_on_request_unless_the_instructor_says_no(room, student, work_off, is_searched):
    item, cells = (
        room.item("code", "soft-margin"),
        ["import numpy", SOLVER.replace("(alpha * y) @ X", "(alpha + y) @ X")],
    )
    room.instructor.edit(room.rules_url(item), {"skip_search": None if is_searched else "y"})
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})
    path = send_file(room, student, "a.ipynb", notebook.encode()).request.path
    work_off()
    assert "Looking for the cause" in text_of(student.get(path))
    work_off(Lane.DIAGNOSES)
    work_off(Lane.SEARCHES)
    assert bool(soup(student.get(path)).select("#search form")) == is_searched
    for _click in range(2):
        answer = student.post(f"{path}/search")
    assert ("Looking for the faulty line" if is_searched else "where your instructor allows") in text_of(answer)
    assert work_off(Lane.SEARCHES) == is_searched
    page = student.get(path)
    assert not soup(page).select("#search form")
    assert "A small instance that fails" in text_of(page) and soup(page).select("#progress[data-state='']")
    assert ("Code cell 2, line 26" in text_of(page)) == is_searched and "(alpha * y) @ X" not in page.text
    download = student.get(soup(page).select_one("a[href$='.npz']")["href"])
    assert "soft-margin-weights.npz" in download.headers["Content-Disposition"]


def test_the_dashboard_groups_unnamed_failures_by_symptom(room, work_off, monkeypatch):
    for _student in range(2):
        room.upload(room.add(), "soft-margin", (SAMPLES / "broken-procedures/only_d_rows.py").read_text())
    monkeypatch.setattr(tasks, "seed_of", lambda _submission: 1)  # on some draws this solver crashes instead
    work_off()
    [link] = soup(room.instructor.get(f"{room.url}/dashboard")).select("#mistakes .finding a")
    assert link.text == "α is zero after d rows" and "Made it: 2 of 2" in text_of(room.instructor.get(link["href"]))


def test_one_draw_grades_every_student_and_attempt_but_defences_differ(room, student, work_off):
    for author, comment in ((student, ""), (student, "# again\n"), (room.add(), "")):
        room.upload(author, "soft-margin", WRONG_BIAS + comment)
    work_off()
    submissions = db.session.scalars(sa.select(CodeSubmission)).all()
    assert len({submission.result.report for submission in submissions}) == 1
    seeds = {submission.seed for submission in submissions}
    assert len(seeds | {hidden_seed(room.item("code", "soft-margin"))}) == 4


def test_a_regrade_uses_the_courses_draw_and_not_a_stored_seed(room, student, work_off):
    item = room.item("code", "soft-margin")
    room.upload(student, "soft-margin", WRONG_BIAS)
    work_off()
    db.session.execute(sa.update(CodeSubmission).values(seed=7))
    regrades.start(db.session.get(Membership, {"course_id": item.course_id, "user_id": room.instructor.id}), item)
    db.session.commit()
    work_off(Lane.REGRADES)
    first, second = db.session.scalars(sa.select(Result.report))
    assert first == second


def test_the_draw_outlasts_an_edit_and_differs_between_courses_and_exercises(room):
    def seed(**changes):
        return hidden_seed(Item(**{"course_id": 1, "lesson_id": "svm", "slug": "svr", "snapshot_id": "a"} | changes))

    assert seed() == seed(snapshot_id="b")
    assert len({seed(), seed(course_id=2), seed(slug="hinge"), seed(lesson_id="other")}) == 4
