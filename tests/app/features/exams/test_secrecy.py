"""No key of an exam's questions is reachable while someone can still sit it."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.pages.access import Access, policy_of
from app.core.pages.languages import plain
from app.domain.content.snapshots import question_of
from app.domain.courses.items.listing import course_items
from app.domain.courses.members.enrolment import enrol
from app.domain.work.submissions.tasks import allows_search
from app.features.reviews.models import ReviewRequest
from tests.support.coursework import program
from tests.support.school import Classroom, text_of
from tests.support.solvers import GEOMETRY
from tests.support.teams import TeamExercise
from tests.support.timed_exams import TimedExam

HOUR = timedelta(hours=1)
QUESTIONS = ("block/1/", "open/1/", "code/geometry/")


def pages_with_a_key(app, room, student):
    """Open every student's page with every item that asks one of `QUESTIONS`, and name the routes that leak."""
    block, written = (question_of(room.item(kind).snapshot_id) for kind in ("block", "open"))
    with app.test_request_context(headers={"Accept-Language": "en"}):
        texts = [*(part.explanation for part in block.parts), written.model_answer, written.rubric[0].text]
        secrets = [max(plain(text).split("$"), key=len)[:25] for text in texts]
    items = [item for item in course_items(room.course, with_unlisted=True) if item.slug in ("1", "geometry", "exam")]
    leaks = set()
    for rule in app.url_map.iter_rules():
        if (
            "GET" not in rule.methods
            or not rule.rule.startswith("/courses/")
            or policy_of(rule.endpoint).access is not Access.MEMBER
        ):
            continue
        known = {"course_id": room.course.id, "slug": "1", "suffix": "py"}
        values = [known | {"item_id": item.id, "question_id": item.id, "lesson_id": item.lesson_id} for item in items]
        addresses = {
            rule.build({name: each[name] for name in rule.arguments})[1]
            for each in values
            if rule.arguments <= each.keys()
        }
        for address in addresses:
            page = student.get(address)
            is_open = rule.endpoint in ("submissions.solution", "practice.item") and page.status_code == 200
            if is_open or any(secret in page.text for secret in secrets):
                leaks.add(rule.endpoint)
    return leaks


def test_no_route_shows_a_key_until_the_last_student_has_finished(app, room, student, clock):
    room.answer_block(student)
    for item in course_items(room.course):
        item.release.released_at = utcnow()
    exam = TimedExam(room, *QUESTIONS, opens=HOUR, closes=2 * HOUR)
    exam.adjust(room.add(), extra_days="1")
    total = room.transcript(student).total
    in_lesson = {"pauses.pause", "practice.item", "submissions.solution"}
    assert pages_with_a_key(app, room, student) >= in_lesson  # students study for it

    clock.shift(1.5 * HOUR)
    exam.begin(student)
    assert "An exam is under way" in text_of(student.get(room.pause_url()))
    assert "You said" not in text_of(student.get(room.pause_url())) and room.transcript(student).total == total
    assert "Key:" not in text_of(room.instructor.get(f"{room.url}/live/svm/1"), "body")
    clock.shift(3 * HOUR)
    assert pages_with_a_key(app, room, student) == set()

    clock.shift(24 * HOUR)
    assert student.get(f"{room.url}/items/{room.item('block').id}/practice").status_code == 200
    assert "Key:" not in student.get(exam.url).text
    exam.release()
    assert "Key:" in student.get(exam.url).text


def test_a_question_is_answered_only_through_its_exam(room, student):
    exam = TimedExam(room, *QUESTIONS)
    exam.begin(student)
    for name in QUESTIONS[:2]:
        for action in ("answer", "draft", "practice"):
            assert student.post(f"{room.url}/items/{exam.question(name).id}/{action}").status_code == 404
    assert student.get(f"{room.url}/exercises/{exam.question(QUESTIONS[2]).id}/solution").status_code == 409


def test_self_study_does_not_say_what_is_right_meanwhile_in_any_of_the_students_courses(app, room, student):
    last_term = Classroom(app)
    enrol(last_term.course, student.user)
    db.session.commit()
    forms = {each: student.get(each.pause_url()) for each in (room, last_term)}
    TimedExam(room, "block/1/")
    for each, form in forms.items():
        assert "An exam is under way" in text_of(student.submit(form, "#block form", each.choices()))
        assert not each.grade(student, "block").used
    assert "An exam is under way" in text_of(room.upload(student, "geometry", GEOMETRY))
    room.item("code", "geometry", closes_at=utcnow() + HOUR)  # homework that is due goes on
    assert room.upload(student, "geometry", GEOMETRY).request.path.startswith(f"{room.url}/submissions/")
    assert "All four are right" in text_of(last_term.answer_block(last_term.add()))


def test_a_released_exam_is_hidden_while_a_second_one_asks_the_same(room, student):
    first = TimedExam(room, "block/1/")
    first.begin(student)
    first.release()
    assert "Key:" in student.get(first.url).text
    second = TimedExam(room, "block/1/")
    assert "Key:" not in student.get(first.url).text
    assert "1 student has the key" in text_of(room.instructor.get(f"{second.url}/questions"))


def test_reopening_for_a_make_up_sitting_hides_the_key_again_and_keeps_the_scores(room, student, clock):
    exam = TimedExam(room, "block/1/", closes=HOUR)
    absent = room.add()
    exam.begin(student)
    exam.answer(student, "block/1/")
    clock.shift(2 * HOUR)
    exam.release()
    assert "may have seen it" in text_of(room.instructor.edit(f"{exam.url}/settings", {"released_at": ""}))
    exam.adjust(absent, extra_days="1")
    page = text_of(student.get(exam.url))
    assert "Key:" not in page and "100%" in page
    exam.begin(absent)
    assert exam.answer(absent, "block/1/").status_code == 200 and not exam.grade(absent).key_is_visible


def test_keys_stay_hidden_for_an_hour_in_which_time_can_be_added(room, student, clock):
    room.item("block", released_at=utcnow())
    exam = TimedExam(room, "block/1/", closes=HOUR / 2)
    practice = f"{room.url}/items/{room.item('block').id}/practice"
    warning = "have been readable"
    exam.begin(student)
    clock.shift(1.4 * HOUR)
    assert student.get(practice).status_code == 409
    assert "Release the key" in text_of(room.instructor.get(f"{exam.url}/questions"))
    assert "cannot change" in text_of(room.instructor.post(f"{exam.url}/update"))
    assert warning not in text_of(exam.add_time(6, since=exam.local(-HOUR)))
    clock.shift(HOUR)
    assert student.get(practice).status_code == 409

    clock.shift(HOUR / 5)
    assert student.get(practice).status_code == 200
    assert warning in text_of(room.instructor.get(f"{exam.url}/room"), "#add-time")
    assert warning in text_of(exam.adjust(student, extra_minutes="30"))
    clock.shift(HOUR)
    assert warning in text_of(room.instructor.edit(f"{exam.url}/settings", {"closes_at": exam.local(HOUR)}))
    assert student.get(practice).status_code == 409
    exam.release()
    assert student.get(practice).status_code == 200


def test_a_reply_to_a_review_is_hidden_meanwhile(room, student):
    room.instructor.send(f"{room.url}/reviews", {"days": "5"})
    room.answer_block(student, wrong={0})
    block = room.item("block", released_at=utcnow())
    pages = (f"{room.url}/my-reviews/items/{block.id}", f"{room.url}/my-reviews")
    student.post(pages[0], {"grounds": "A primeira é ambígua."})
    request = room.instructor.get(f"{room.url}/reviews/{db.session.scalar(sa.select(ReviewRequest.id))}")
    room.instructor.submit(request, "#request form", {"reply": "A primeira é falsa."})
    exam = TimedExam(room, "block/1/")
    assert not any("é falsa" in text_of(student.get(page)) for page in pages)
    assert "é falsa" in text_of(room.instructor.get(request.request.path))
    exam.release()
    assert all("é falsa" in text_of(student.get(page)) for page in pages)


def test_homework_that_goes_on_is_not_searched_for_the_faulty_line(room, student):
    homework = program(room.item("code", "geometry", closes_at=utcnow() + HOUR), student, 0.0)
    assert allows_search(homework)
    exam = TimedExam(room, "code/geometry/")
    assert "An exam is under way" in text_of(student.post(f"{room.url}/submissions/{homework.id}/search"))
    assert not allows_search(homework)
    exam.release()
    assert allows_search(homework)


@pytest.mark.parametrize("hold_key", [False, True])
def test_a_markers_comment_on_closed_homework_is_hidden_meanwhile(room, student, hold_key):
    homework = TeamExercise(room, team_size=1, hold_key=hold_key)
    marking = f"{room.url}/marking"
    room.instructor.edit(f"{marking}/exercises/{homework.item.id}/rubric", {"share": "40", "text-+0-en": "Is clear"})
    homework.send(student)
    sheet = room.instructor.get(f"{marking}/questions/{homework.item.id}/next")
    room.instructor.submit(sheet, "#mark", {"comment": "Falta limitar alfa."})
    room.item("code", "soft-margin", closes_at=utcnow())
    assert "Falta limitar" in text_of(student.get(homework.page))
    TimedExam(room, "code/soft-margin/")
    page = student.get(homework.page)
    assert "Falta limitar" not in text_of(page) and "Hidden for now" in text_of(page, "#marked-part")
