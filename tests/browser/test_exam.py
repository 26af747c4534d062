"""An exam on a phone whose network comes and goes."""

from datetime import timedelta

from playwright.sync_api import expect

from app.core.database import db, utcnow
from app.features.exams.queries import attempt_of
from tests.support.browsing import look, press, start_session
from tests.support.timed_exams import TimedExam

BLOCK, OPEN = "block/1/", "open/1/"


def test_no_answer_is_lost_to_the_network_a_reload_or_the_end_of_time(room, student, device):
    exam = TimedExam(room, BLOCK, OPEN, needs_code="y")
    phone = start_session(device(phone=True), student.user.email)
    phone.goto(exam.url)
    phone.fill("#room-code", exam.exam.room_code)
    press(phone, "Begin the exam")
    status = phone.locator("#saving")
    expect(phone.locator(".exam-time")).to_contain_text(":")
    numbers = {entry.item: str(number) for number, entry in enumerate(exam.paper(student), 1)}

    def go_to(name):
        phone.click(f"#paper nav [value='{numbers[exam.question(name)]}']")

    phone.route("**/questions/*", lambda route: route.abort())
    go_to(BLOCK)
    for name, value in exam.fields(student, BLOCK).items():
        phone.check(f"[name={name}][value={value}]")
    go_to(OPEN)
    phone.fill("[name=text]", "A margem")
    expect(status).to_contain_text("Not saved yet")
    phone.reload()
    expect(phone.locator("[name=text]")).to_have_value("A margem")
    expect(status).to_contain_text("Not saved yet")
    phone.unroute("**/questions/*")
    expect(status).to_have_text("Everything is saved.")
    expect(phone.locator("#paper nav [data-answer=answered]")).to_have_count(2)
    look(phone, "exam-sitting")

    exam.save(student, OPEN, {"text": "No outro aparelho"})
    phone.evaluate("void examClock.check()")
    expect(phone.locator("[name=text]")).to_have_value("No outro aparelho")

    attempt_of(exam.item.id, student.id).ends_at = utcnow()
    db.session.commit()
    phone.fill("[name=text]", "Durante a queda")
    expect(status).to_contain_text("too late")
    expect(phone.locator("#paper")).to_be_hidden()
    exam.add_time(10, since=exam.local(timedelta(minutes=-2)))
    phone.evaluate("void examClock.check()")
    expect(status).to_have_text("Everything is saved.")

    press(phone, "Finish")
    press(phone, "Hand in")
    expect(phone.locator("main")).to_contain_text("You handed in")
    assert exam.grade(student).children[exam.question(BLOCK).id].score == 1
    assert {"text": "Durante a queda"} in [entry.fields for entry in exam.paper(student)]
