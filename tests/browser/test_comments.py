"""A student asks about a line on a phone, and staff answer and comment, through a dropped network."""

from playwright.sync_api import expect

from app.core.database import db
from tests.support.browsing import look, press, start_session
from tests.support.coursework import program, stored_comments


def test_a_question_and_comments_beside_their_lines(room, student, device):
    source = "import numpy as np\n\ndef fit_soft_margin(X, y, C):\n    b = 1\n    return -b\n"
    submission = program(room.item("code", "soft-margin"), student, 0.5, source=source)
    db.session.commit()
    phone = start_session(device(phone=True, locale="pt-BR"), student.user.email)
    phone.goto(f"{room.url}/submissions/{submission.id}/help")
    phone.fill("#composer textarea", "Por que o sinal?")
    phone.click("#line-5")
    expect(phone.locator("#line-5 + #composer textarea")).to_have_value("Por que o sinal?")
    press(phone, "Enviar a dúvida")
    expect(phone.locator("#line-5 + .question")).to_be_visible()

    laptop = start_session(device(), room.instructor.user.email)
    laptop.goto(f"{room.url}/reviews")
    laptop.click("#requests a")
    laptop.fill("[name=reply]", "Veja a linha 4.")
    laptop.click("#line-3")
    laptop.focus("#line-3 input")
    for key in ("ArrowDown", "Enter"):
        laptop.keyboard.press(key)
    laptop.keyboard.type("b não é constante")
    laptop.context.set_offline(True)
    press(laptop, "Add the comment")
    expect(laptop.locator("#composer [data-failure]")).to_be_visible()
    laptop.context.set_offline(False)
    press(laptop, "Add the comment")
    expect(laptop.locator("#line-4 + .remark")).to_contain_text("b não é constante")

    laptop.click("#line-1")
    laptop.click("#composer [name=reuse]")
    laptop.click(".remark summary")
    laptop.fill(".remark textarea", "b depende dos dados")
    press(laptop, "Save")
    expect(laptop.locator(".remark .typed")).to_have_text("b depende dos dados")
    expect(laptop.locator("#line-1 + #composer textarea")).to_have_value("b não é constante")
    expect(laptop.locator("#composer .reusable")).to_contain_text("b depende dos dados")
    look(laptop, "help-request")
    other_tab = laptop.context.new_page()
    other_tab.goto(laptop.url)
    other_tab.fill("[name=reply]", "Tarde demais.")
    press(laptop, "Send the reply")
    expect(laptop.locator("#requests")).to_contain_text("No request is waiting")
    with other_tab.expect_navigation():
        press(other_tab, "Send the reply")
    expect(other_tab.locator("#unsent")).to_have_value("Tarde demais.")
    expect(other_tab.locator("#unsent")).to_be_visible()
    assert [comment.text for comment in stored_comments()][1:] == ["b depende dos dados", "Veja a linha 4."]

    phone.add_init_script(
        "document.addEventListener('mark-lines', ({detail}) => (window[detail.group] = detail.marks))"
    )
    phone.goto(f"{room.url}/exercises/{submission.item_id}?submission={submission.id}")
    marks = phone.evaluate("comments")
    assert [mark["line"] for mark in marks] == [4, 5, 5] and marks[1]["text"] == "Sua dúvida: Por que o sinal?"
