"""Sitting an exam: the clock, the room code, and saving."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.jobs.models import Lane
from app.domain.work.answers.answering import answers_to
from app.features.exams import sitting
from app.features.exams.models import ExamAttempt
from app.features.exams.paper import saves_of
from grading.questions import ScoredQuestion
from tests.support.authoring import QUESTIONS, teach_example
from tests.support.school import Person, at_once, make_jobs_due, soup, text_of
from tests.support.solvers import GEOMETRY
from tests.support.timed_exams import TimedExam

MINUTE = timedelta(minutes=1)
BLOCK, OTHER, OPEN, CODE = "block/1/", "block/2/", "open/1/", "code/geometry/"


@pytest.fixture
def exam(room, clock):
    return TimedExam(room, BLOCK, OTHER)


def test_what_was_saved_counts_when_time_ends_with_no_request(exam, student, clock):
    exam.begin(student)
    exam.answer(student, BLOCK, right=False)
    exam.answer(student, BLOCK)
    assert exam.save(student, OTHER, {"s0": "true"}).json["state"] == "incomplete"
    assert exam.grade(student).status == "open"

    clock.shift(60 * MINUTE + timedelta(seconds=6))
    assert exam.grade(student).score == 0.5
    late = exam.answer(student, OTHER)
    assert late.status_code == 409 and late.json["is_over"] and exam.grade(student).score == 0.5
    assert exam.answer(student, BLOCK).status_code == 200  # its reply had been lost
    assert "Time is up" in text_of(exam.begin(student)) and "50" not in text_of(student.get(exam.url))


def test_every_type_is_answered_without_scripts_and_found_again_on_another_device(app, room, student):
    teach_example(room)
    names = {f"{question.kind}/1/{name}": question for name, question in QUESTIONS.items()}
    exam = TimedExam(room, *names)
    page = exam.begin(student)
    ids = [tag["id"] for tag in soup(page).select("[id]")]
    assert len(ids) == len(set(ids))
    for number, entry in enumerate(exam.paper(student), 1):
        assert [panel["data-question"] for panel in soup(page).select("[data-question]:not([hidden])")] == [str(number)]
        is_scored = isinstance(entry.question, ScoredQuestion)
        fields = entry.question.simulate_form(entry.variant, lambda _part: True) if is_scored else {"text": "Texto"}
        if "read_as" in fields:  # an expression counts without having been read back
            fields = {"typed": f"2*({fields['typed']})/2"}
        page = student.fill(page, fields | {"question": number + 1}, f"#form-{number}")
    assert "Not answered" not in text_of(page, "[data-question]:not([hidden])")

    laptop = Person(app, student.user)
    for number in range(1, len(names) + 1):
        laptop.fill(laptop.get(exam.url), {}, f"#form-{number}")
    assert len(saves_of(student.id, [child.id for child in exam.item.children])) == len(names)
    laptop.submit(page, "#hand-in", laptop.form_keys())
    scores = [grade.score for grade in exam.grade(student).children.values()]
    assert scores.count(1) == 7 and scores.count(None) == len(names) - 7
    exam.release()
    assert text_of(student.get(exam.url)).count("1 of 1 pt") == 7
    assert room.instructor.get(room.cell_url(student, exam.item)).status_code == 200


def test_an_older_save_or_a_page_left_open_never_beats_a_newer_one(room, student, clock):
    exam = TimedExam(room, OPEN)
    left_open = exam.begin(student)
    start = utcnow()
    clock.shift(MINUTE)
    exam.save(student, OPEN, {"text": "A margem"}, start + MINUTE / 3)
    exam.save(student, OPEN, {"text": "A maior margem"}, start + MINUTE / 2)
    exam.save(student, OPEN, {"text": "Perdida na rede"}, start + MINUTE / 6)
    student.fill(left_open, {"question": 2}, "#form-1")
    question = exam.question(OPEN)
    assert [answer.text for answer in answers_to(question, student.id)] == ["A maior margem"]
    # A clock that is set forward does not make a save the last for good.
    exam.save(student, OPEN, {"text": "Do futuro"}, start + 50 * MINUTE)
    exam.save(student, OPEN, {"text": ""})
    assert answers_to(question, student.id) == []
    versions = soup(student.get(f"{exam.url}/questions/{question.id}/versions")).select(".own-words")
    assert [version.text for version in versions] == ["Do futuro", "A maior margem", "Perdida na rede"]


def test_saving_has_limits(room, student, monkeypatch):
    exam = TimedExam(room)
    exam.add(OPEN, "open/2/", place="pool")
    exam.publish()
    exam.begin(student)
    (drawn,) = exam.paper(student)
    mine, other = (OPEN, "open/2/") if drawn.item is exam.question(OPEN) else ("open/2/", OPEN)
    assert "not in your exam" in exam.save(student, other, {"text": "Outra"}).json["problem"]
    monkeypatch.setattr(sitting, "MAX_VERSIONS", 3)
    for text in "abcde":
        exam.save(student, mine, {"text": text})
    assert "too long" in exam.save(student, mine, {"text": "x" * 20_001}).json["problem"]
    assert [save.fields["text"] for save in saves_of(student.id, [drawn.item.id])] == ["c", "d", "e"]


def test_a_double_click_begins_once_and_saves_at_once_leave_one_answer(room, student):
    exam = TimedExam(room, OPEN)
    at_once(*[(student, f"{exam.url}/begin", {})] * 3)
    assert db.session.scalar(sa.select(sa.func.count(ExamAttempt.id))) == 1
    now = round(utcnow().timestamp() * 1000)
    address = f"{exam.url}/questions/{exam.question(OPEN).id}"
    at_once(*[(student, address, {"text": f"Versão {age}", "typed_at": now - age}) for age in (3, 1, 2, 4)])
    assert [answer.text for answer in answers_to(exam.question(OPEN), student.id)] == ["Versão 1"]


def test_the_room_code_cannot_be_guessed(room, student, clock):
    exam = TimedExam(room, BLOCK, needs_code="y")
    code = exam.exam.room_code
    assert code not in text_of(student.get(exam.url))
    for _guess in range(5):
        assert "not the room code" in text_of(exam.begin(student, room_code="guess"))
    assert "Too many" in text_of(exam.begin(student, room_code=code))
    clock.shift(2 * MINUTE)
    assert soup(exam.begin(student, room_code=f" {code[:3]} {code[3:]}")).select("#paper")
    room.instructor.post(f"{exam.url}/room/code", {"shown": code})
    assert exam.answer(student, BLOCK).status_code == 200
    assert "not the room code" in text_of(exam.begin(room.add(), room_code=code))


def test_a_window_for_each_section_and_extra_time_past_its_end(room, clock):
    clock.shift(timedelta(seconds=70 - utcnow().second))  # dates are typed in whole minutes
    morning, evening = room.section("Manhã"), room.section("Noite")
    exam = TimedExam(room, BLOCK, closes=30 * MINUTE)
    later = {f"opens_at-{evening.id}": exam.local(300 * MINUTE), f"closes_at-{evening.id}": exam.local(400 * MINUTE)}
    room.instructor.edit(f"{exam.url}/settings", later)
    usual, slower, absent = (room.add(section=morning) for _student in range(3))
    exam.adjust(slower, extra_minutes="20")
    assert "not opened yet" in text_of(exam.begin(room.add(section=evening)))
    assert "less than the full time" in text_of(usual.get(exam.url))
    exam.begin(usual), exam.begin(slower)

    clock.shift(30 * MINUTE)
    assert [exam.answer(student, BLOCK).status_code for student in (usual, slower)] == [409, 200]
    assert "has closed" in text_of(exam.begin(absent))
    clock.shift(20 * MINUTE)
    assert exam.answer(slower, BLOCK, right=False).status_code == 409
    assert [exam.grade(student).score for student in (usual, slower, absent)] == [0, 1, 0]


def test_time_is_added_after_an_outage_also_for_those_whose_time_ran_out_in_it(room, clock):
    exam = TimedExam(room, BLOCK, closes=85 * MINUTE)
    room.instructor.edit(f"{exam.url}/settings", {"released_at": exam.local(95 * MINUTE)})
    early, cut_off, windowed, done, waiting = students = [room.add() for _student in range(5)]
    for student, wait in ((early, 20), (cut_off, 20), (windowed, 0), (done, 30)):
        exam.begin(student)
        clock.shift(wait * MINUTE)
    exam.hand_in(done)
    assert "Sitting 2 Handed in 1 Time is up 1 Not begun 1" in text_of(room.instructor.get(f"{exam.url}/room"))
    outage = exam.local(timedelta())
    colleague = room.instructor.get(f"{exam.url}/room")
    clock.shift(20 * MINUTE)

    assert "no time was added" in text_of(exam.add_time(15))
    assert "3 students have more time" in text_of(exam.add_time(15, since=outage))
    assert room.instructor.fill(colleague, {"minutes": "15", "since": outage}, "#add-time form").status_code == 409
    clock.shift(14 * MINUTE)
    exam.begin(waiting)
    assert [exam.answer(student, BLOCK).status_code for student in students] == [409, 200, 200, 409, 200]
    clock.shift(10 * MINUTE)
    assert exam.grade(cut_off).key_is_visible and "The key is out" in text_of(exam.add_time(15, since=outage))


def test_added_time_reaches_an_open_page_and_a_hand_in_can_be_taken_back(room, exam, student):
    exam.begin(student)
    end = student.get(f"{exam.url}/clock").json["end"]
    exam.add_time(10)
    exam.adjust(student, extra_minutes="5")
    assert student.get(f"{exam.url}/clock").json["end"] - end == pytest.approx(15 * 60_000, abs=1)
    exam.hand_in(student)
    assert exam.answer(student, BLOCK).status_code == 409
    room.instructor.post(f"{exam.url}/room/students/{student.id}/reopen")
    assert exam.answer(student, BLOCK).status_code == 200


def test_code_that_was_saved_and_not_sent_is_graded(room, student, clock, work_off):
    exam = TimedExam(room)
    exam.add("code/ridge/", lesson="regression")
    exam.add(CODE, points="3")
    exam.publish()
    editor = f"{room.url}/exercises/{exam.question(CODE).id}"
    assert student.get(editor).status_code == 404
    exam.begin(student)
    assert soup(student.get(editor)).select("#exam-clock")
    ridge = f"{room.url}/exercises/{exam.question('code/ridge/').id}"
    student.post(ridge, {"code": "def fit_ridge(X, y, lam):\n    return X[0] * 0, 0.0"})
    assert student.post(f"{editor}/draft", {"text": GEOMETRY, "stamp": "a.1"}).status_code == 204
    work_off(Lane.CHORES)
    assert work_off() == 1

    clock.shift(61 * MINUTE)
    assert student.post(f"{editor}/draft", {"text": "late = 1", "stamp": "a.2"}).status_code == 404
    assert exam.grade(student).status == "pending"
    make_jobs_due()
    work_off(Lane.CHORES)
    assert exam.grade(student).status == "pending"
    assert work_off() == 1 and exam.grade(student).score == 0.75

    exam.release()
    assert student.post(f"{editor}/draft", {"text": "practice = 1", "stamp": "b.1"}).status_code < 300
    assert exam.grade(student).score == 0.75 and student.get(f"{editor}/solution").status_code == 200
