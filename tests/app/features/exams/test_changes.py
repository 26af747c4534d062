"""What staff change while an exam is being sat, or afterwards, costs no student their time or their work."""

from datetime import timedelta

from tests.support.timed_exams import TimedExam

HOUR = timedelta(hours=1)
BLOCK = "block/1/"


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
