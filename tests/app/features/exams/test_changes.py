"""What staff change while an exam is being sat, or afterwards, costs no student their time or their work."""

from datetime import timedelta

import pytest

from app.domain.content.snapshots import lessons
from app.domain.courses.setup.lessons import follow_installed_lessons
from app.domain.work.answers.answering import answers_to
from app.features.marking.queue import Queue
from tests.support.school import text_of
from tests.support.timed_exams import TimedExam

HOUR = timedelta(hours=1)
BLOCK, OPEN = "block/1/", "open/1/"


def test_a_change_of_section_leaves_a_running_clock_alone(room, student, clock):
    morning, evening = room.section("T1"), room.section("T2")
    exam = TimedExam(room, BLOCK, closes=2 * HOUR)
    later = {f"opens_at-{evening.id}": exam.local(3 * HOUR), f"closes_at-{evening.id}": exam.local(5 * HOUR)}
    room.instructor.edit(f"{exam.url}/settings", later)
    moved, absent = room.add(section=morning), room.add(section=morning)
    exam.begin(student)
    exam.begin(moved)
    student.post(f"{room.url}/people/own-section", {"section": evening.id})
    move = {"student": [moved.id, absent.id], "to": evening.id}
    room.instructor.submit(room.instructor.get(f"{room.url}/people"), "form[action$='/moves']", move)
    assert [exam.answer(each, BLOCK).status_code for each in (student, moved)] == [200, 200]

    clock.shift(3.5 * HOUR)
    assert [exam.begin(each).text.count('id="paper"') for each in (moved, absent)] == [0, 1]


def test_an_answer_is_marked_only_once_its_author_has_finished(room, student, clock):
    exam = TimedExam(room, OPEN)
    question, early = exam.question(OPEN), room.add()
    for each in (student, early):
        exam.begin(each)
        exam.save(each, OPEN, {"text": "A margem"})
    exam.hand_in(early)
    assert [entry.answer.user_id for entry in Queue(question).waiting] == [early.id]
    sheet = room.instructor.get(f"{room.url}/marking/answers/{answers_to(question, student.id)[-1].id}")
    assert "still sitting" in text_of(sheet)
    clock.shift(1.1 * HOUR)
    assert len(Queue(question).waiting) == 2


@pytest.mark.parametrize("stopped_by", ["the release", "the clock", "a hand-in"])
def test_answers_count_after_a_release_was_taken_back(room, student, clock, stopped_by):
    exam = TimedExam(room, BLOCK)
    exam.begin(student)
    exam.answer(student, BLOCK, right=False)
    if stopped_by == "a hand-in":
        exam.hand_in(student)
    clock.shift(1.1 * HOUR if stopped_by == "the clock" else HOUR / 10)
    exam.release()
    room.instructor.edit(f"{exam.url}/settings", {"released_at": ""})
    if stopped_by == "the clock":
        exam.add_time(10, since=exam.local(-HOUR))
    elif stopped_by == "a hand-in":
        room.instructor.post(f"{exam.url}/room/students/{student.id}/reopen")
    assert exam.answer(student, BLOCK).status_code == 200
    exam.hand_in(student)
    assert exam.grade(student).score == 1 and not exam.grade(student).key_is_visible


def test_a_question_that_left_its_lesson_stays_for_a_make_up_sitting(room, student, clock, monkeypatch):
    exam = TimedExam(room, BLOCK, "block/2/", closes=HOUR)
    absent = room.add()
    exam.begin(student)
    clock.shift(3 * HOUR)
    lesson = lessons()["svm"]
    monkeypatch.setitem(lessons(), "svm", lesson.model_copy(update={"pauses": lesson.pauses[1:]}))
    follow_installed_lessons()
    room.instructor.post(f"{exam.url}/update")
    exam.adjust(absent, extra_days="1")
    exam.begin(absent)
    assert len(exam.paper(absent)) == 2
    exam.answer(absent, BLOCK)
    exam.hand_in(absent)
    assert exam.grade(absent).score == 0.5


def test_an_exercise_that_can_no_longer_be_graded_counts_for_nobody(room, student, monkeypatch):
    exam = TimedExam(room, BLOCK, "code/geometry/")
    later = room.add()
    exam.begin(student)
    lesson = lessons()["svm"]
    monkeypatch.setitem(lessons(), "svm", lesson.model_copy(update={"exercises": lesson.exercises[1:]}))
    follow_installed_lessons()
    assert "Questions 1 Points 1" in text_of(later.get(exam.url))
    exam.begin(later)
    for each in (student, later):
        exam.answer(each, BLOCK)
        exam.hand_in(each)
    assert [exam.grade(each).score for each in (student, later)] == [1, 1]
