"""Two colleagues meet the page that lists the grades an action would change."""

from playwright.sync_api import expect

from app.core.database import db
from app.domain.courses.members.models import Role
from tests.support.browsing import accessibility_faults, press, snap, start_session
from tests.support.coursework import write
from tests.support.exams import Exam

CONFIRM = "Save, and change these grades"


def look(page, name):
    snap(page, f"changes-{name}")
    assert not accessibility_faults(page)


def test_a_change_of_mind_a_colleague_at_work_and_a_double_click(room, device):
    exam = Exam(room)
    ana, twin, rui = (room.add(name=name) for name in ("Ana Lima", "Ana P. Lima", "Rui Costa"))
    exam.enter(ana, "8,7")
    exam.enter(twin, "6")
    exam.show()
    answer = write(room.item("open"), ana, "Só os vetores de suporte contam.")
    room.instructor.edit(room.cell_url(ana, room.item("open")), {"override_points": "8", "reason": "Revisão"})
    colleague = room.add(Role.INSTRUCTOR)
    db.session.commit()
    laptop = start_session(device(), room.instructor.user.email)
    phone = start_session(device(phone=True, locale="pt-BR"), colleague.user.email)

    laptop.goto(exam.url)
    laptop.fill("[name=maximum]", "100")
    press(laptop, "Save")
    press(laptop, "Go back")
    expect(laptop.locator("[name=maximum]")).to_have_value("100")
    laptop.fill("[name=maximum]", "12")
    press(laptop, "Save")
    expect(laptop.locator("h1")).to_contain_text("2 students")
    expect(laptop.locator("#pending-actions")).to_contain_text("Changed a column of outside work")
    look(laptop, "list")

    phone.goto(f"{room.url}/outside")
    phone.fill(f"[name='{exam.column.id}-{rui.id}']", "7")
    look(phone, "grid")
    press(phone, "Salvar")
    expect(phone.locator("main")).to_contain_text("1 nota")
    press(laptop, CONFIRM)
    expect(laptop.get_by_role("alert")).to_contain_text("Grades moved")
    expect(laptop.locator("h1")).to_contain_text("3 students")
    laptop.get_by_role("button", name=CONFIRM).dblclick()
    expect(laptop.locator("main")).to_contain_text("Saved.")
    laptop.goto(f"{room.url}/log")
    expect(laptop.get_by_text("Confirmed a change")).to_have_count(3)
    look(laptop, "log")

    laptop.goto(f"{room.url}/marking/answers/{answer.id}")
    look(laptop, "marking")

    phone.goto(f"{room.url}/people/{twin.id}/merge?other={ana.id}")
    phone.check("[type=radio][value=gone]")
    look(phone, "merge")
    press(phone, "Unir contas")
    expect(phone.locator("#grade-changes")).to_contain_text("Aprovad")
    look(phone, "one-student")
    press(phone, "Salvar e alterar estas notas")
    expect(phone.locator("main")).to_contain_text("As contas foram unidas")
    assert exam.cell(twin) == 8.7
