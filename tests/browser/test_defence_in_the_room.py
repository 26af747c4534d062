"""From an upload, through a defence in the lecture, to its explanations and the printed sheet."""

import re

import sqlalchemy as sa
from playwright.sync_api import expect

from app.core.database import db
from app.features.defence.models import QuestionSet
from tests.support.browsing import accessibility_faults, press, snap, start_session
from tests.support.solvers import GEOMETRY


def test_a_student_defends_the_code_that_they_uploaded(room, student, device):
    exercise = room.item("code", "geometry")
    laptop, phone = (
        start_session(device(), room.instructor.user.email),
        start_session(device(phone=True, locale="pt-BR"), student.user.email),
    )
    laptop.goto(f"{room.url}/defences/exercises/{exercise.id}")
    laptop.fill("[name=weight]", "1")
    press(laptop, "Turn it on")
    laptop.get_by_role("link", name="Put it on the projector").click()

    phone.goto(f"{room.url}/exercises/{exercise.id}")
    phone.set_input_files("#file", {"name": "geo.py", "mimeType": "text/x-python", "buffer": GEOMETRY.encode()})
    press(phone, "Enviar para correção")
    phone.locator("#report").get_by_role("link", name="Defenda o seu código").click()
    expect(phone.locator("#defence")).to_contain_text("suas perguntas estão prontas")
    tablet = device(storage_state=phone.context.storage_state())
    tablet.goto(phone.url)  # it stays on the defence's own page
    phone.locator("#defence").get_by_role("link").click()
    press(laptop, "Open the pause")
    expect(tablet.locator("[data-defence]")).to_be_visible()

    db.session.commit()
    questions = db.session.scalars(sa.select(QuestionSet)).one().defence.questions
    db.session.commit()
    phone.check(f"[name=q0][value='{(questions[0].key + 1) % len(questions[0].options)}']")
    expect(phone.locator("[data-saving]")).to_contain_text("salvas")
    phone.context.set_offline(True)
    for number, question in enumerate(questions[1:], 1):
        phone.check(f"[name=q{number}][value='{question.key}']")
    expect(phone.locator("[data-saving]")).to_contain_text("Sem conexão")
    phone.goto("about:blank")
    phone.context.set_offline(False)
    phone.goto(f"{room.url}/live")
    expect(phone.locator("[data-saving]")).to_contain_text("salvas")
    expect(phone.locator("#defence input:checked")).to_have_count(len(questions))

    tablet.check(f"[name=q0][value='{questions[0].key}']")  # it has seen none of the phone's choices
    expect(tablet.locator("#defence [role=alert]")).to_be_in_viewport()
    expect(tablet.locator("#defence input:checked")).to_have_count(len(questions))
    snap(tablet, "defence-conflict")
    snap(phone, "defence-questions")
    assert accessibility_faults(phone) == []

    press(phone, "Enviar respostas")
    expect(phone.locator("#defence")).to_contain_text("As explicações saem com o gabarito")
    expect(laptop.locator(".headcount")).to_have_text("1")
    press(laptop, "Close it")
    press(laptop, "Show the key")
    expect(phone.locator("#defence")).to_contain_text(f"Você acertou {len(questions) - 1} de {len(questions)}")
    expect(phone.locator(".explanation")).to_have_count(len(questions))
    snap(phone, "defence-explained")

    laptop.goto(f"{room.url}/defences/exercises/{exercise.id}/students/{student.id}")
    assert len(re.findall(rb"/Type /Page\b", laptop.pdf(format="A4"))) == 1
