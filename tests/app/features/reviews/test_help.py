"""A student asks for help from a report, staff answer in the reviews' queue, and the answer is beside the line."""

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.jobs.models import Lane
from app.domain.courses.members.models import Role
from app.features.reviews import helping
from app.features.reviews.models import ReviewRequest
from tests.support.coursework import program, stored_comments
from tests.support.school import at_once, logged, soup, text_of
from tests.support.solvers import WRONG_BIAS
from tests.support.timed_exams import TimedExam


@pytest.fixture
def report(room, student):
    submission = program(room.item("code", "soft-margin"), student, 0.5, source="a = 1\nb = 2\n")
    return f"{room.url}/submissions/{submission.id}"


def ask(student, report, text="Por quê?", line=2):
    return student.post(f"{report}/help", {"line": line, "text": text})


def first_in_queue(room, person):
    return person.get(soup(person.get(f"{room.url}/reviews")).select_one("#requests a")["href"])


def test_from_a_failing_report_to_an_answer_beside_the_line(room, student, work_off):
    report = room.upload(student, "soft-margin", WRONG_BIAS).request.path
    work_off()
    work_off(Lane.DIAGNOSES)
    page = student.get(report)
    line, cause = soup(page).select_one("#cause .marked")["data-line"], text_of(page, "#cause h2")
    form = student.get(soup(page).select_one("#help a")["href"])
    assert soup(form).select_one("[name=line][checked]")["value"] == line
    sent = student.submit(form, "#composer", {"line": line, "text": "<i>Por quê?</i>"})
    assert text_of(sent, f"#line-{line} + .question").endswith("<i>Por quê?</i>")
    assert "my-comments" in student.get(room.url).text and "Por quê?" in student.get(f"{room.url}/my-comments").text
    assert "1 request for help is waiting" in text_of(room.instructor.get(f"{room.url}/dashboard"))

    assistant = room.add(Role.ASSISTANT)
    page = first_in_queue(room, assistant)
    assert "<i>Por quê?</i>" in text_of(page, "#request") and cause in text_of(page, "#diagnosis")
    assert "def fit_soft_margin" in soup(page).select_one("#work").text
    assert assistant.submit(page, "#request form", {"reply": " "}).status_code == 422
    for _double_click in range(2):
        assert "Your reply was sent" in text_of(assistant.submit(page, "#request form", {"reply": "Veja o sinal"}))
    assert len(logged("help-given")) == 1 and "was answered" in text_of(student.get(room.url), "#new-comments")
    assert text_of(student.get(report), f"#line-{line} + .question + .answer").endswith("Veja o sinal")

    ask(student, report, "E agora?")
    assert soup(first_in_queue(room, assistant)).select_one("#request [name=reuse]")["value"] == "Veja o sinal"


def test_help_is_no_review_and_does_not_hold_up_the_term(room, student, report):
    item = room.item("code", "soft-margin")
    room.instructor.edit(f"{room.url}/reviews", {"days": "7"})
    ask(student, report)
    assert "Requests for review" not in text_of(room.instructor.get(f"{room.url}/closing"))
    page = first_in_queue(room, room.instructor)
    assert room.instructor.get(page.request.path.removesuffix("/help")).status_code == 404
    assert "Your request was sent" in text_of(
        student.post(f"{room.url}/my-reviews/items/{item.id}", {"grounds": "Nota"})
    )

    room.course.closed_at = utcnow()
    refused = ask(student, report, "Tarde")
    assert "not taking requests for help" in text_of(refused) and text_of(refused, "#unsent") == "Tarde"
    assert not soup(student.get(report)).select("#help")
    assert "Your reply was sent" in text_of(room.instructor.submit(page, "#request form", {"reply": "Assim"}))


def test_open_questions_and_questions_in_a_day_are_bounded(room, student, report, monkeypatch):
    at_once(*[(student, f"{report}/help", {"line": 1, "text": "A mesma, em duas abas"})] * 2)
    assert len(stored_comments()) == 1
    at_once(*((student, f"{report}/help", {"line": 1, "text": str(number)}) for number in range(4)))
    assert len(stored_comments()) == helping.MAX_OPEN
    refused = ask(student, report, "Mais uma")
    assert "3 questions waiting" in text_of(refused) and text_of(refused, "#unsent") == "Mais uma"

    student.submit(refused, "main form[action$=withdrawal]")
    monkeypatch.setattr(helping, "MAX_PER_DAY", 3)
    assert "3 questions in a day" in text_of(ask(student, report))
    monkeypatch.undo()
    assert "Your question was sent" in text_of(ask(student, report))


def test_a_withdrawal_or_a_colleagues_answer_loses_no_reply(room, student, report):
    sent = ask(student, report)
    page = first_in_queue(room, room.instructor)
    assert "Por quê?" not in student.submit(sent, "main form[action$=withdrawal]").text
    late = room.instructor.submit(page, "#request form", {"reply": "Tarde"})
    assert late.status_code == 409 and "withdrew" in text_of(late) and text_of(late, "#unsent") == "Tarde"
    again = student.get(f"{report}/help")
    assert text_of(again, "#composer textarea") == "Por quê?" and soup(again).select("#line-2 [checked]")

    ask(student, report)
    path = first_in_queue(room, room.instructor).request.path
    replies = at_once(*((person, path, {"reply": "Assim"}) for person in (room.instructor, room.add(Role.ASSISTANT))))
    assert sorted(reply.status_code for reply in replies) == [303, 409] and len(stored_comments(kind="answer")) == 1

    # An answer can be reworded, but neither it nor the question can be deleted.
    room.instructor.submit(room.instructor.get(path), ".answer form", {"text": "Melhor assim", "delete": ""})
    assert text_of(student.get(report), ".answer .typed") == "Melhor assim"
    question_id = db.session.scalar(sa.select(sa.func.max(ReviewRequest.question_id)))
    assert room.instructor.post(f"{report}/comments/{question_id}", {"delete": ""}).status_code == 404


def test_practice_can_be_asked_about(room, student):
    item = room.item("code", "hinge", released_at=utcnow())
    practice = program(item, student, 0, source="pass", use="practice")
    assert "Your question was sent" in text_of(ask(student, f"{room.url}/submissions/{practice.id}", line=0))
    assert "The code as a whole" in text_of(first_in_queue(room, room.instructor), "#request")


def test_a_run_can_be_asked_about_and_its_code_is_kept(room, student, work_off):
    runs = f"{room.url}/exercises/{room.item('code', 'soft-margin').id}/runs"
    path = student.post(runs, {"code": "def fit_soft_margin(X, y, C):\n    return 1 / 0\n"}).request.path
    work_off(Lane.RUNS)
    form = student.submit(student.get(path), "form[action$='/help']")
    assert soup(form).select_one("#chosen")["value"] == "2"
    student.submit(form, "#composer", {"line": "2", "text": "Por quê?"})
    student.post(runs, {"code": WRONG_BIAS})
    work_off()
    page = first_in_queue(room, room.instructor)
    assert "return 1 / 0" in text_of(page, "#request") and "ZeroDivisionError" in text_of(page, "#diagnosis")
    assert room.grade(student, "code", "soft-margin").used == 0


def test_an_exam_withholds_comments_and_help(room, student, report):
    other_lesson = program(room.item("code", "hinge"), student, 0, source="pass")
    other_lesson.item.lesson_id = "another"
    elsewhere = f"{room.url}/submissions/{other_lesson.id}"
    exam = TimedExam(room, "code/geometry/")
    in_exam = f"{room.url}/submissions/{program(exam.question('code/geometry/'), student, 0, source='pass').id}"
    reports = {"lesson": report, "elsewhere": elsewhere, "exam": in_exam}
    for name, path in reports.items():
        room.instructor.post(f"{path}/comments", {"line": 1, "text": f"Dica-{name}"})

    def readable():
        pages = student.get(f"{room.url}/my-comments").text + student.get(room.url).text
        pages += "".join(student.get(path).text for path in reports.values())
        return {name for name in reports if f"Dica-{name}" in pages}

    assert readable() == {"elsewhere"} and "Because of an exam" in text_of(ask(student, report))
    exam.begin(student)
    assert readable() == set() and "Some comments are hidden" in text_of(student.get(f"{room.url}/my-comments"))
    assert all("Because of an exam" in text_of(ask(student, path, line=1)) for path in reports.values())
    exam.hand_in(student)
    assert readable() == {"elsewhere"} and not stored_comments(kind="question")
    exam.release()
    assert readable() == set(reports) and "Your question was sent" in text_of(ask(student, in_exam, line=1))
