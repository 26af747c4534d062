"""Making an exam, and what may change in it."""

from datetime import timedelta

import sqlalchemy as sa

from app.core.database import db, utcnow
from app.domain.content.snapshots import lessons, question_of
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Course, Role
from app.domain.courses.setup.lessons import follow_installed_lessons, missing_lessons
from app.features.exams.queries import exams_of
from tests.support.school import soup, text_of
from tests.support.timed_exams import TimedExam

BLOCKS = [f"block/{number}/" for number in range(1, 6)]


def test_each_student_draws_a_paper_of_their_own_with_equal_points(room):
    exam = TimedExam(room)
    exam.add("open/1/", points="4")
    exam.add(*BLOCKS, place="pool", count="2", points="1,5")
    exam.add("block/1/", lesson="trees", place="2")
    exam.publish()
    papers = []
    for _student in range(8):
        student = room.add()
        assert "Questions 3 Points 7" in text_of(student.get(exam.url))
        exam.begin(student)
        paper = exam.paper(student)
        assert sorted(entry.item.rules.weight for entry in paper) == [1.5, 1.5, 4]
        papers.append(str([(entry.item.id, entry.variant) for entry in paper]))
    assert len(set(papers)) == 8
    assert len(exam.item.children) == 7 and {item.lesson_id for item in course_items(room.course)} == {
        "svm",
        exam.item.lesson_id,
    }
    assert not missing_lessons(room.course.id)
    assert student.get(f"{room.url}/lessons/trees/summary").status_code == 404


def test_a_draft_is_for_staff_alone(room, student):
    exam = TimedExam(room)
    assert "needs a question" in text_of(exam.publish())
    exam.add("block/1/", "code/geometry/")
    preview = room.add(Role.ASSISTANT).get(f"{exam.url}/preview")
    assert len(soup(preview).select("[data-question]")) == 3 and not soup(preview).select("main form[method=post]")
    assert {student.get(exam.url).status_code, exam.begin(student).status_code} == {404}
    assert "Prova 1" not in student.get(room.url).text and exam.item.id not in room.transcript(student).grades

    exam.publish()
    assert "This exam is open" in text_of(student.get(room.url))
    room.instructor.post(f"{exam.url}/delete")
    assert db.session.scalar(sa.select(sa.func.count(Item.id))) == len(course_items(room.course)) == 18


def test_once_someone_has_begun_only_what_is_fair_can_change(room, student):
    exam = TimedExam(room, "block/1/", "block/2/")
    stale = room.instructor.get(f"{exam.url}/questions")
    exam.begin(student)
    exam.answer(student, "block/1/")
    exam.hand_in(student)
    assert "Someone has begun" in text_of(room.instructor.fill(stale, {"remove": exam.question("block/1/").id}))
    assert "Someone has begun" in text_of(exam.add("block/3/"))
    assert "Someone has begun" in text_of(room.instructor.edit(f"{exam.url}/settings", {"minutes": "30"}))
    for action in ("unpublish", "delete", "update"):
        assert room.instructor.post(f"{exam.url}/{action}").status_code == 409
    assert len(exam.item.children) == 2

    asked = room.instructor.edit(f"{exam.url}/questions", {"points-1": "3"}, confirm=False)
    assert student.user.name in text_of(asked, "#grade-changes") and exam.grade(student).score == 0.5
    room.instructor.confirm(asked)
    assert exam.grade(student).score == 0.75


def test_the_settings_refuse_what_would_cut_students_short(room):
    section = room.section("T1")
    exam = TimedExam(room, "block/1/")
    for changes, problem in [
        ({"closes_at": ""}, "Give a date"),
        ({f"opens_at-{section.id}": exam.local(timedelta(days=1))}, "must close after it opens"),
        ({"released_at": exam.local(timedelta(hours=1))}, "before students' time is up"),
    ]:
        assert problem in text_of(room.instructor.edit(f"{exam.url}/settings", changes))
    # The page of any item's rules could make it practice, which shows the key at once.
    for item in (exam.item, exam.question("block/1/")):
        page = room.instructor.post(room.rules_url(item), {"release": "practice"})
        assert page.request.path == f"{exam.url}/questions" and not item.rules.practice


def test_the_instructor_is_shown_what_students_have_seen(room, student):
    room.add()
    room.answer_block(student, "1")
    room.item("block", "2", opens_at=utcnow() + timedelta(days=1))
    exam = TimedExam(room)
    exam.add("block/1/", "block/2/", "block/3/")
    exam.add("block/1/", lesson="trees")
    seen = [" ".join(chip.text for chip in row.select(".chip")) for row in soup(exam.add()).select(".exam-question")]
    assert seen[1] == "In the exam" and seen[7] == "Shown to 2 students Still open in its lesson"
    page = soup(room.instructor.get(f"{exam.url}/questions"))
    seen = [row.select_one(".chip").text for row in page.select(".exam-question")]
    assert seen == ["1 student has the key", "Not seen", "Shown to 2 students", "Not seen"]


def test_a_question_stays_as_it_was_added_and_an_exercise_follows_its_checks(room, monkeypatch):
    corrections = {question_of(room.item("block").snapshot_id).parts[0].fingerprint: None}
    room.item("block", corrections=corrections)
    exam = TimedExam(room, "block/1/", "code/geometry/")
    block, code = exam.item.children
    assert block.corrections == corrections
    before = (block.snapshot_id, code.snapshot_id)
    lesson = lessons()["svm"]
    first, second, *rest = lesson.pauses
    edited = {
        "pauses": (first.model_copy(update={"questions": second.questions}), second, *rest),
        "exercises": (lesson.exercises[0].model_copy(update={"summary": {"en": "New"}}), *lesson.exercises[1:]),
    }
    monkeypatch.setitem(lessons(), "svm", lesson.model_copy(update=edited))
    follow_installed_lessons()
    assert (block.snapshot_id, code.snapshot_id) == (before[0], room.item("code", "geometry").snapshot_id) != before
    assert "1 question was updated" in text_of(room.instructor.post(f"{exam.url}/update"))
    assert (block.snapshot_id, block.label, code.label) == (room.item("block").snapshot_id, "1", "2")


def test_a_copy_of_the_course_has_the_exam_with_another_code_and_no_attempts(room, student):
    exam = TimedExam(room, needs_code="y")
    exam.add(*BLOCKS[:3], place="pool", count="2", points="5")
    exam.publish()
    exam.begin(student, room_code=exam.exam.room_code)
    room.instructor.edit(f"{room.url}/settings/copy", {"name": "Cópia", "days": "7"})
    (copy,) = exams_of(db.session.scalar(sa.select(Course.id).filter_by(name="Cópia")))
    assert copy.room_code not in ("", exam.exam.room_code)
    assert copy.item.rules.opens_at.date() > utcnow().date() and len(exam.item.children) == 3
    page = text_of(room.instructor.get(f"/courses/{copy.item.course_id}/exams/{copy.item_id}"))
    assert "2 questions, 10 pt" in page and "Add questions" in page
