"""A term, from the class list to the export, in Chromium, against the real server."""

import csv
from datetime import timedelta
from pathlib import Path

from playwright.sync_api import expect

from app.core.database import utcnow
from tests.support.browsing import press, sign_in, snap, vote
from tests.support.school import PASSWORD
from tests.support.solvers import SOLVER

CLASS_LIST = """Turma 01 - Aprendizado Supervisionado

Matrícula;Nome;E-mail;Situação
0012;Estudante Ação;um@example.org;Matriculado
0034;=Estudante, Dois;dois@example.org;Matriculado
0056;Estudante Três;tres@example.org;Matriculado
""".encode("cp1252")


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def downloaded_rows(page, start):
    with page.expect_download() as download:
        start()
    return list(csv.DictReader(Path(download.value.path()).read_text(encoding="utf-8-sig").splitlines()))


def come_in(page, link):
    page.goto(link)
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")
    page.wait_for_url("**/courses/**")
    return page


def beside(page, item):
    follow(page, "Rules")
    page.click(f"[aria-describedby=item-{item.id}]")
    return page.locator("#item-actions")


def test_a_term_from_its_class_list_to_its_export(room, device):
    question, block, exercise = room.item("open"), room.item("block"), room.item("code", "soft-margin")
    instructor = sign_in(device(), room.instructor.user.email)

    follow(instructor, "People")
    follow(instructor, "Import a class list")
    instructor.set_input_files("#file", {"name": "turma.csv", "mimeType": "text/csv", "buffer": CLASS_LIST})
    press(instructor, "See the preview")
    expect(instructor.locator("main")).to_contain_text("Enrolment status ← D: Situação")
    snap(instructor, "term-preview")
    press(instructor, "Import the list")
    rows = downloaded_rows(instructor, lambda: press(instructor, "Download their links"))
    links = {row["Student ID"]: row["Link"] for row in rows}
    press(instructor, "Invite an assistant")
    assistant = device()
    assistant.goto(instructor.locator("main input[readonly]").input_value())
    assistant.fill("[name=name]", "Monitoria")
    assistant.fill("[name=email]", "monitoria@example.org")
    assistant.fill("[name=password]", PASSWORD)
    assistant.press("[name=password]", "Enter")

    # The deadline was yesterday, and late work loses half.
    follow(instructor, "Rules")
    follow(instructor, "Set the whole lesson")
    instructor.fill("[name=closes_at]", f"{utcnow() - timedelta(days=1):%Y-%m-%dT%H:%M}")
    instructor.fill("[name=late_days]", "2")
    instructor.fill("[name=late_penalty]", "50")
    press(instructor, "Save")

    first, second = (come_in(device(phone=True), links[number]) for number in ("0012", "0034"))
    for student, wrong in ((first, []), (second, [2])):
        student.goto(room.pause_url())
        student.get_by_label("Your answer").fill(f"They optimise different objectives. {wrong}")
        student.click("#open .btn-primary")
        expect(student.locator("#open .chip").first).to_have_text("Pending")
        vote(student, room.choices(wrong=wrong))
        expect(student.locator("#block form")).to_have_count(0)
    first.goto(f"{room.url}/exercises/{exercise.id}")
    first.set_input_files("#file", {"name": "svm.py", "mimeType": "text/x-python", "buffer": SOLVER.encode()})
    press(first, "Send for grading")
    expect(first.locator("#report")).to_contain_text("Passed")

    follow(assistant, "Marking")
    follow(assistant, "Mark 2")
    for criterion in assistant.locator("[name=criteria]").all():
        criterion.check()
    assistant.click("#save")
    expect(assistant.locator("main")).to_contain_text("Saved with 100%")

    follow(instructor, "Grades")
    instructor.locator(f"tr:has-text('Estudante Ação') a[href$='/items/{exercise.id}']").click()
    instructor.fill("[name=extra_days]", "2")
    instructor.fill("[name=reason]", "Medical certificate")
    press(instructor, "Save")

    beside(instructor, block).get_by_role("link", name="Regrade").click()
    instructor.locator("[value=void]").nth(2).check()
    instructor.fill("[name=reason]", "Ambiguous wording")
    press(instructor, "Apply")
    expect(instructor.locator("#grade-changes .rows > li")).to_contain_text(["=Estudante, Dois"])
    snap(instructor, "term-void")
    press(instructor, "Save, and change these grades")

    beside(instructor, exercise).get_by_role("link", name="Regrade").click()
    press(instructor, "Run them again")
    press(instructor, "Apply")
    expect(instructor.locator("main")).to_contain_text("no grade changed")

    for item in (question, block):
        beside(instructor, item).get_by_role("button", name="Release now").click()
        press(instructor, "Save, and change these grades")  # whoever has not answered gets a zero
        expect(beside(instructor, item).get_by_role("link")).to_have_text(["Regrade"])
        expect(instructor.locator("#item-actions button")).to_have_count(0)
    second.goto(room.pause_url())
    expect(second.locator("#block")).to_contain_text("Void")

    follow(instructor, "Course")
    follow(instructor, "Audit log")
    for reason in ("Medical certificate", "Ambiguous wording"):
        expect(instructor.locator("main")).to_contain_text(reason)

    follow(instructor, "Grades")
    instructor.get_by_text("Export", exact=True).click()
    rows = {
        row["Student ID"]: list(row.values()) for row in downloaded_rows(instructor, lambda: follow(instructor, "CSV"))
    }
    assert {number: (row[0], row[4], row[15]) for number, row in rows.items()} == {
        "0012": ("Estudante Ação", "5.00", "10.00"),
        "0034": ("'=Estudante, Dois", "5.00", ""),
        "0056": ("Estudante Três", "0.00", ""),
    }
    # One open answer was marked, one is pending, and one was never given.
    assert sorted(row[3] for row in rows.values()) == ["", "0.00", "5.00"]
