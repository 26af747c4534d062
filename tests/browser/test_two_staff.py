"""Two instructors at work on one course, with two tabs, double clicks and changes of mind."""

from datetime import timedelta

from playwright.sync_api import expect

from app.core.database import db, utcnow
from app.domain.courses.members.models import Role
from app.domain.work.answers.models import Mark
from tests.support.browsing import accessibility_faults, press, snap, start_session
from tests.support.coursework import vote, write


def look(page, name):
    snap(page, f"staff-{name}")
    assert not accessibility_faults(page)


def test_two_instructors_undo_nothing_of_each_others(room, device):
    colleague = room.add(Role.INSTRUCTOR, name="Docente Dois")
    student, twin = room.add(name="Ana Lima", student_id="007"), room.add(name="Ana P. Lima")
    block = room.item("block", closes_at=utcnow() + timedelta(days=2))
    vote(block, student, wrong={0})
    vote(block, twin)
    answer = write(room.item("open"), student, "Só os vetores de suporte contam.")
    db.session.commit()
    laptop, phone = (
        start_session(device(), room.instructor.user.email),
        start_session(device(phone=True, locale="pt-BR"), colleague.user.email),
    )

    for page in (laptop, phone):
        page.goto(room.rules_url(block))
    laptop.fill("[name=attempts]", "3")
    laptop.get_by_role("button", name="Save").dblclick()
    expect(laptop.locator("main")).to_contain_text("The rules are saved")
    phone.fill("[name=weight]", "2")
    press(phone, "Salvar")
    expect(phone.get_by_role("alert")).to_contain_text("Tentativas: 1 → 3")
    look(phone, "stale-rules")
    press(phone, "Salvar")
    expect(phone.locator(".rule").nth(1)).to_contain_text("Peso 2 3 tentativas")

    for page in (laptop, phone):
        page.goto(f"{room.url}/marking/answers/{answer.id}")
    phone.check("[name=criteria][value=a]")
    phone.click("#save")
    phone.wait_for_url("**/questions/**")
    laptop.check("[name=criteria][value=b]")
    laptop.keyboard.press("Enter")
    expect(laptop.get_by_role("alert")).to_contain_text("Docente Dois gave it")
    laptop.press("[name=criteria][value=b]", "Enter")
    look(laptop, "conflict")
    assert db.session.get(Mark, answer.id).criteria == ["a"]

    laptop.goto(f"{room.url}/items/{block.id}/regrade")
    laptop.locator("[value=void]").first.check()
    laptop.fill("[name=reason]", "Ambígua")
    press(laptop, "Apply")
    press(laptop, "Go back")
    expect(laptop.locator("[name=reason]")).to_have_value("Ambígua")
    laptop.locator("[value=true]").first.check()
    press(laptop, "Apply")
    laptop.get_by_role("button", name="Save, and change these grades").dblclick()
    expect(laptop.locator("main")).to_contain_text("2 grades changed")

    laptop.goto(f"{room.url}/settings")
    laptop.select_option("[name=timezone]", "America/Manaus")
    press(laptop, "Save")
    laptop.check("[value=keep-clock]")
    look(laptop, "time-zone")
    press(laptop, "Save")
    expect(laptop.locator("main")).to_contain_text("The settings are saved")

    phone.goto(f"{room.url}/people/{student.id}/merge")
    phone.get_by_role("link", name="Ana P. Lima").click()
    look(phone, "merge")
    press(phone, "Unir contas")
    phone.get_by_role("button", name="Salvar e alterar estas notas").dblclick()
    expect(phone.locator("main")).to_contain_text("As contas foram unidas")
    look(phone, "two-totals")

    laptop.goto(f"{room.url}/people")
    press(laptop, "Invite an assistant")
    link = laptop.input_value("#link")
    laptop.click(".menu summary")
    press(laptop, "Português")
    expect(laptop.locator("h1")).to_contain_text("Convidar")
    assert laptop.input_value("#link") == link
    laptop.goto(f"{room.url}/people")
    look(laptop, "people")
