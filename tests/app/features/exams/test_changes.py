"""What staff change while an exam is being sat, or afterwards, costs no student their time or their work."""

from datetime import timedelta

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
