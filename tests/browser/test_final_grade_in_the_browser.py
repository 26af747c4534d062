"""Two sections and a syllabus's formula, from the class list to SIGAA's sheet, against a calculation in fractions."""

import math
import random
from datetime import timedelta
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from playwright.sync_api import expect

from app.core.database import db, utcnow
from app.domain.content.snapshots import lessons
from app.domain.courses.items.listing import course_items
from app.domain.courses.setup.lessons import add_lesson
from app.domain.identity.models import User
from app.domain.identity.passwords import hash_password
from benchmarks.term import weekly_copies
from tests.support.browsing import look, press, start_session
from tests.support.coursework import program, vote, write
from tests.support.grading import LESSON
from tests.support.school import PASSWORD
from tests.support.sheets import sigaa, sigaa_rows

UNITS = {"svm": 1, "week-2": 2, "week-3": 3}
SECTIONS = {"01": ["0024001", "2024002", "2024003"], "02": ["2024004", "2024005", "2024006"]}
EXAMS = {
    "0024001": ("9,5", "8", "10"),
    "2024002": ("2", "6,5", "7"),
    "2024003": ("4,25", "0", "5"),
    "2024004": ("7", "7,75", "9"),
    "2024005": ("5", "5,5", "1"),
    "2024006": ("3", "3", "3,5"),
}
MAKE_UPS = {"2024002": "8,5", "2024003": "6", "2024005": "0,5"}
CLASS_LIST = "Matrícula;Nome;E-mail;Turma\n" + "".join(
    f"{number};Estudante {number};{number}@example.org;{name}\n" for name, own in SECTIONS.items() for number in own
)


@pytest.fixture
def settings(settings, tmp_path):
    return settings.model_copy(update={"lessons": tuple(weekly_copies(LESSON, tmp_path / "lessons")[1:3])})


def typed(text):
    return Fraction(text.replace(",", "."))


def to_a_tenth(points):
    return Fraction(math.floor(points * 10 + Fraction(1, 2)), 10)


def work_for_a_term(room, user, chance):
    """Returns, for each unit, the scores of its pauses and of its exercises."""
    student, earned = SimpleNamespace(id=user.id), {unit: ({}, []) for unit in UNITS.values()}
    for item in course_items(room.course):
        (pauses, exercises), does_it = earned[UNITS[item.lesson_id]], chance.random() < 0.8
        if item.kind == "code":
            exercises.append(Fraction(chance.choice([1, 2, 4, 4]), 4) * does_it)
            if does_it:
                program(item, student, float(exercises[-1]))
            continue
        is_right = item.kind == "open" or chance.random() < 0.7  # the course gives credit for any open answer
        pauses[item.slug] = pauses.get(item.slug, 0) + Fraction(does_it and is_right, 2)
        if does_it and item.kind == "open":
            write(item, student, "A margem.")
        elif does_it:
            vote(item, student, wrong=[] if is_right else [0])
    db.session.commit()
    return earned


def by_hand(number, earned):
    units = []
    for exam, (pauses, exercises) in zip(EXAMS[number], earned.values(), strict=True):
        kept = sorted(pauses.values())[1:]
        units.append(to_a_tenth(typed(exam) * 6 / 10 + 3 * sum(exercises) / len(exercises) + sum(kept) / len(kept)))
    total = sum(units) - min(units) + max(min(units), typed(MAKE_UPS.get(number, "0")))
    return units, to_a_tenth(total / 3)


def send_file(page, name, content):
    page.set_input_files("#file", {"name": name, "mimeType": "application/octet-stream", "buffer": content})
    press(page, "See the preview")


@pytest.mark.own_server
def test_from_a_class_list_with_two_sections_to_the_filled_sheets(room, device):
    for lesson_id in list(UNITS)[1:]:
        add_lesson(room.course, lessons()[lesson_id])
    room.course.participation_credit = True
    db.session.commit()
    staff = start_session(device(), room.instructor.user.email)

    staff.goto(f"{room.url}/people")
    staff.get_by_role("link", name="Import a class list").first.click()
    send_file(staff, "turmas.csv", CLASS_LIST.encode("cp1252"))
    press(staff, "Import the list")
    expect(staff.get_by_role("button", name="Download their links")).to_be_visible()

    staff.goto(f"{room.url}/rules/dates")
    staff.locator("[type=datetime-local]").nth(1).fill(f"{utcnow() + timedelta(days=7):%Y-%m-%dT%H:%M}")
    staff.get_by_text("Fill the blanks").click()
    press(staff, "Fill")
    expect(staff.get_by_text("Not saved yet.")).to_be_visible()
    look(staff, "term-dates")
    press(staff, "Save")

    staff.goto(f"{room.url}/final-grade")
    for unit in (2, 3):
        staff.fill(f"[name=unit-{unit}-weight]", "1")
    staff.get_by_text("Each lesson's unit").click()
    for lesson_id, unit in UNITS.items():
        staff.select_option(f"[name=lesson-{lesson_id}]", str(unit))
    for number, (name, weight, takes) in enumerate(
        (("Exam", "60", "outside"), ("Code", "30", "code"), ("Pauses", "10", "pauses")), 1
    ):
        staff.fill(f"[name=category-{number}-name]", name)
        staff.fill(f"[name=category-{number}-weight]", weight)
        staff.select_option(f"[name=category-{number}-takes]", takes)
    staff.fill("[name=category-3-drop]", "1")
    staff.fill("[name=pass_mark]", "6")
    staff.get_by_label("It replaces the lowest unit").check()
    staff.select_option("[name=step]", "0.1")
    staff.check("[name=rounds_units]")
    press(staff, "Save")
    expect(staff.locator("#example")).to_contain_text("Unit 3")

    students = db.session.scalars(sa.select(User).where(User.student_id.in_(EXAMS)).order_by(User.student_id)).all()
    chance = random.Random(14)
    expected = {each.student_id: by_hand(each.student_id, work_for_a_term(room, each, chance)) for each in students}

    staff.goto(f"{room.url}/outside")
    for number, points in MAKE_UPS.items():
        staff.locator("tr", has_text=number).locator("input").last.fill(points)
    press(staff, "Save")
    staff.get_by_role("link", name="Import").click()
    lines = ["RA;Exam 1;Exam 2;Exam 3", *(";".join((number, *own)) for number, own in EXAMS.items())]
    send_file(staff, "provas.csv", "\n".join(lines).encode())
    press(staff, "Import 18 scores")
    expect(staff.get_by_text("18 scores are imported.")).to_be_visible()

    staff.goto(f"{room.url}/closing")
    look(staff, "term-closing")
    while (remedy := staff.locator("main section form button")).count():
        with staff.expect_navigation():
            remedy.first.click()
        if staff.locator("#grade-changes").count():
            with staff.expect_navigation():
                press(staff, "Save, and change these grades")
    press(staff, "Close the term")
    expect(staff.get_by_role("button", name="Reopen the term")).to_be_visible()

    staff.goto(f"{room.url}/grades")
    for number, (units, total) in expected.items():
        cells = staff.locator("tr", has_text=number).locator("td").all_inner_texts()
        assert [typed(cell.strip()) for cell in cells[:4]] == [total, *units]

    for section in SECTIONS.values():
        staff.goto(f"{room.url}/grades/sheet")
        send_file(staff, "notas.xls", sigaa([(number, f"ESTUDANTE {number}") for number in section]))
        with staff.expect_download() as download:
            press(staff, "Download the filled sheet")
        assert sigaa_rows(Path(download.value.path()).read_bytes()) == {
            number: [
                *map(float, expected[number][0]),
                float(typed(MAKE_UPS[number])) if number in MAKE_UPS else "-",
                "-",
            ]
            for number in section
        }

    students[1].password_hash = hash_password(PASSWORD)
    db.session.commit()
    phone = start_session(device(phone=True), students[1].email)
    phone.goto(f"{room.url}/my-grade")
    assert typed(phone.locator(".total").inner_text()) == expected["2024002"][1]
    expect(phone.locator("main")).to_contain_text("replaces Unit 1")
    look(phone, "term-my-grade")
    staff.goto(f"{room.url}/final-grade")
    look(staff, "term-formula")
