"""An exam in the formula, marking, regrades, reviews and analysis, and in a student's data."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.core.database import db
from app.domain.content.snapshots import question_of
from app.domain.work.answers.answering import answers_to
from app.domain.work.attempts.models import Attempt
from app.features.analytics.tallies import tally_questions
from app.features.exams.models import ExamSave
from app.features.reviews.models import ReviewRequest
from tests.support.school import soup, text_of
from tests.support.timed_exams import TimedExam

BLOCK, OTHER, OPEN = "block/1/", "block/2/", "open/1/"


@pytest.fixture
def exam(room, student):
    """An exam that `student` has handed in, with one block right and the other wrong."""
    exam = TimedExam(room, BLOCK, OTHER, OPEN)
    exam.begin(student)
    exam.answer(student, BLOCK, right=False)
    exam.answer(student, BLOCK)
    exam.answer(student, OTHER, right=False)
    exam.save(student, OPEN, {"text": "A margem é a distância."})
    exam.hand_in(student)
    return exam


def mark_in_full(room, exam, student):
    question = exam.question(OPEN)
    criteria = [criterion.id for criterion in question_of(question.snapshot_id).rubric]
    address = f"{room.url}/marking/answers/{answers_to(question, student.id)[-1].id}"
    return room.instructor.send(address, {"criteria": criteria}, confirm=False)


def test_it_is_pending_until_marked_and_then_counts_in_its_category(room, exam, student):
    room.course.participation_credit = True
    assert (exam.grade(student).status, exam.grade(student).with_full_mark) == ("pending", 2 / 3)
    assert "Prova 1" in text_of(room.instructor.get(f"{room.url}/marking?lesson=svm"), ".notice:has(a)")
    assert f"questions/{exam.question(OPEN).id}" in room.instructor.get(f"{room.url}/marking").text
    assert not soup(mark_in_full(room, exam, student)).select("#grade-changes")
    room.instructor.edit(f"{room.url}/final-grade", {"category-1-name": "Pausas", "category-1-takes": "pauses"})
    assert "does not count" in text_of(room.instructor.get(exam.url))
    room.instructor.edit(f"{room.url}/final-grade", {"category-1-name": "Provas", "category-1-takes": "exams"})
    assert room.transcript(student).total == 6.67 and room.transcript(student).as_student_sees_it().total is None
    exam.release()
    assert "6.67" in text_of(student.get(f"{room.url}/my-grade"))
    assert room.instructor.get(f"{room.url}/exports/grades.csv").text.count("Prova 1") == 1


def test_a_corrected_key_and_a_review_change_the_exams_score(room, exam, student, clock):
    exam.release()
    room.instructor.send(f"{room.url}/reviews", {"days": "1"})
    clock.shift(timedelta(days=3))  # the window runs from the last mark
    mark_in_full(room, exam, student)
    assert "Ask for a review" in text_of(student.get(exam.url))
    student.post(f"{room.url}/my-reviews/items/{exam.item.id}", {"grounds": "A segunda é ambígua."})
    request = room.instructor.get(f"{room.url}/reviews/{db.session.scalar(sa.select(ReviewRequest.id))}")
    assert "A margem é a distância." in text_of(request)

    question = exam.question(OTHER)
    void = {part.fingerprint: "void" for part in question_of(question.snapshot_id).parts}
    asked = room.instructor.send(f"{room.url}/items/{question.id}/regrade", void | {"apply": ""}, confirm=False)
    assert "Prova 1" in text_of(asked, "#grade-changes")
    room.instructor.confirm(asked)
    assert exam.grade(student).score == 1 and "changed your score" in text_of(student.get(exam.url))
    assert not room.item("block", "2").corrections
    exam.adjust(student, exam.question(BLOCK), override_points="40%")
    assert exam.grade(student).score == pytest.approx(0.8)


def test_item_analysis_counts_each_students_last_answer(room, exam, student):
    room.add()
    lesson = f"lesson={exam.item.lesson_id}"
    assert text_of(room.instructor.get(f"{room.url}/dashboard/statements?{lesson}"), "section h2").startswith(
        "Question 2"
    )
    assert [tally.share for tally in tally_questions(room.course, exam.item.children)] == [1, 0]
    for page in ("dashboard", "dashboard/scores", "grades", "rules", "rules/dates", "live/pauses", "final-grade/items"):
        assert room.instructor.get(f"{room.url}/{page}?{lesson}").status_code == 200, page


def test_a_students_data_is_exported_merged_and_erased(room, exam, student):
    mark_in_full(room, exam, student)
    records = room.instructor.post(f"{room.url}/people/{student.id}/export").json["records"]
    assert (len(records["exam_attempts"]), len(records["exam_saves"]), len(records["answers"])) == (1, 4, 3)

    twin = room.add()
    exam.begin(twin)
    exam.answer(twin, OTHER)
    exam.hand_in(twin)
    room.instructor.submit(room.instructor.get(f"{room.url}/people/{twin.id}/merge?other={student.id}"), "main form")
    assert exam.grade(twin).score == 1 and "handed in" in text_of(exam.begin(twin))

    room.instructor.post(f"{room.url}/people/{twin.id}/erasure", {"confirmation": twin.user.name})
    assert [db.session.scalar(sa.select(sa.func.count(model.id))) for model in (Attempt, ExamSave)] == [0, 0]
