"""Homework, the lecture and practice: what a course's items start as, and who may read a key."""

import csv
import io
from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.pages.languages import localised
from app.domain.content.snapshots import lessons
from app.domain.courses.items.listing import course_items
from app.domain.courses.members.models import Course
from app.domain.courses.rules.grades import Status
from app.domain.courses.setup.mode import exposed_items
from app.features.analytics.findings import Findings
from grading.questions.block import Block
from tests.support.coursework import program
from tests.support.school import soup, text_of

DAY = timedelta(days=1)
ASKED = "count in the grade and show their keys at once"


def create_course(room, mode=None):
    """From the form. The room then stands for the new course."""
    room.instructor.edit("/courses/new", {"name": "Nova", **({"lesson_mode": mode} if mode else {})})
    room.course = db.session.scalars(sa.select(Course).filter_by(name="Nova")).one()
    room.url = f"/courses/{room.course.id}"


def shows_key(room, student):
    page = soup(student.get(room.pause_url()))
    return bool(page.select("#block .explanation")), bool(page.select("#open .explanation"))


def answer_pause(room, student):
    room.answer_block(student)
    room.answer_question(student, "Qualquer coisa")


@pytest.fixture
def next_lesson(monkeypatch):
    monkeypatch.setitem(lessons(), "next", lessons()["svm"].model_copy(update={"id": "next"}))


def add_next_lesson(room, **fields):
    page = room.instructor.get(f"/lessons?course={room.course.id}")
    room.instructor.fill(page, fields, "form:has([name=lesson][value=next])")
    items = course_items(room.course, "next")
    assert items, "the lesson was not added"
    return items


def test_by_default_nobody_reads_a_key_until_the_homework_is_due(room, clock):
    create_course(room)
    student, item = room.add(), room.item("block")
    deadline = (utcnow() + 7 * DAY).astimezone(room.course.zone)
    assert {f"{item.rules.closes_at.astimezone(room.course.zone):%F %R}" for item in course_items(room.course)} == {
        f"{deadline:%F} 23:59"
    }
    answer_pause(room, student)
    assert shows_key(room, student) == (False, False) and room.transcript(student).as_student_sees_it().total is None
    assert "opens once the key is out" in text_of(student.get(f"{room.url}/items/{item.id}/practice"))
    assert ASKED not in text_of(room.instructor.get(f"{room.url}/rules"))

    clock.shift(8 * DAY + timedelta(minutes=1))
    assert shows_key(room, student) == (True, True) and room.grade(student, "block").as_student_sees_it().score == 1


def test_a_course_made_weeks_before_its_class_warns_that_the_deadline_has_passed(room, clock):
    create_course(room)
    assert "The first deadline is" in text_of(room.instructor.get(f"{room.url}/dashboard"))
    clock.shift(9 * DAY)
    assert "A deadline has passed" in text_of(room.instructor.get(f"{room.url}/dashboard"))


def test_homework_whose_deadline_is_cleared_keeps_its_key_until_it_is_released(room):
    create_course(room)
    room.instructor.edit(f"{room.url}/rules/lessons/svm/all", {"closes_at": ""})
    answer_pause(room, student := room.add())
    assert shows_key(room, student) == (False, False)
    assert "when the instructor releases them" in text_of(student.get(room.pause_url()), "#block .facts")


def test_practice_shows_the_key_at_once_and_is_on_the_dashboard_but_in_no_total(room):
    create_course(room, "practice")
    answer_pause(room, student := room.add())
    program(room.item("code", "hinge"), student, score=1)
    assert shows_key(room, student) == (True, True)
    assert room.grade(student, "block").score == 1 and room.transcript(student).total is None

    findings = Findings(room.course, course_items(room.course))
    assert findings.started == 1 and dict(findings.scores_by_type)[localised(Block.plural)].median == 10
    assert "Practice: not counted" in text_of(student.get(room.pause_url()), "#block .facts")


def test_practice_is_labelled_in_the_spreadsheet_and_left_out_of_an_lms_file(room, student):
    room.item("block", practice=True, weight=0)
    room.answer_block(student)
    room.answer_block(student, "2", wrong={0})

    def row(name):
        text = room.instructor.get(f"{room.url}/exports/{name}").data.decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text)))[-1]

    assert (row("grades.csv")["Pause 1: true or false (practice)"], row("grades.csv")["Total"]) == ("10.00", "0.00")
    for name in ("moodle.csv", "canvas.csv"):
        assert row(name)["Pause 2: true or false"] == "0.00" and "10.00" not in row(name).values()


def test_practice_takes_a_weight_only_by_ceasing_to_show_its_key(room):
    create_course(room, "practice")
    item = room.item("block")
    refused = room.instructor.edit(room.rules_url(item), {"weight": "2"})
    assert "Practice does not count" in text_of(refused) and item.rules.weight == 0

    room.instructor.edit(room.rules_url(item), {"release": "automatic"})
    room.answer_block(student := room.add())
    assert item.rules.weight == 1 and not room.grade(student, "block").key_is_visible


def test_a_lesson_of_homework_can_become_practice(room):
    create_course(room)
    room.instructor.edit(f"{room.url}/rules/lessons/svm/all", {"release": "practice"})
    answer_pause(room, student := room.add())
    assert shows_key(room, student) == (True, True) and room.transcript(student).total is None


@pytest.mark.parametrize(
    ("mode", "question", "exercise"),
    [
        ("homework", (1, False, True), (1, False, True)),
        ("live", (1, True, False), (1, False, False)),
        ("practice", (0, False, False), (0, False, False)),
    ],
)
def test_a_lesson_added_later_follows_the_course(room, request, mode, question, exercise):
    create_course(room, mode)
    request.getfixturevalue("next_lesson")
    rules = {
        (item.kind == "code", (item.rules.weight, item.rules.live, bool(item.rules.closes_at)))
        for item in add_next_lesson(room)
    }
    assert rules == {(False, question), (True, exercise)}


def test_one_lesson_can_be_added_in_another_way(room, next_lesson):
    assert all(item.rules.practice for item in add_next_lesson(room, mode="practice"))


def test_a_course_that_has_not_chosen_adds_homework(room, next_lesson):
    room.course.lesson_mode = None
    assert all(item.rules.closes_at for item in add_next_lesson(room))


@pytest.mark.parametrize(("mode", "total"), [("homework", 10), ("live", 10), ("practice", None), ("self-study", 10)])
def test_a_course_whose_keys_are_exposed_is_asked_until_it_chooses(room, student, mode, total):
    room.course.lesson_mode = None
    dated = room.item("block", "2", closes_at=utcnow() + 30 * DAY).rules.closes_at
    room.answer_block(student)
    assert f"9 questions {ASKED}" in text_of(room.instructor.get(f"{room.url}/dashboard"))
    assert room.instructor.edit(f"{room.url}/settings/lesson-mode", {}).status_code == 422

    assert ASKED not in text_of(room.instructor.edit(f"{room.url}/settings/lesson-mode", {"lesson_mode": mode}))
    assert bool(exposed_items(room.course)) == (mode == "self-study")
    assert room.transcript(student).total == total and room.grade(student, "block").key_is_visible
    assert room.grade(student, "block", "3").status in (Status.OPEN, Status.UPCOMING)
    assert room.item("block", "2").rules.closes_at == dated


def test_the_table_of_dates_spreads_lessons_that_are_due_together(room, next_lesson):
    create_course(room)
    filled = room.instructor.edit(f"{room.url}/rules/dates", {"fill": "", "replacing": "on"})
    room.instructor.fill(filled)
    first, second = (course_items(room.course, lesson)[0].rules.closes_at for lesson in ("svm", "next"))
    assert second - first == 7 * DAY
