"""From the first start to the dashboard, in Chromium, against the real server."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.browsing import create_account, press, sign_in, snap, vote
from tests.support.folders import SAMPLES

FIRST_KEY = {"s0": "false", "s1": "true", "s2": "true", "s3": "false"}
SOLVERS = {
    "kernel-svm": ("s09_barrier.py", "s05_smo_wss2.py"),
    "platt": ("s06_newton.py", "s09_newton.py"),
    "svr": ("s01_smo.py", "s04_smo.py"),
}


def screens_of(page):
    """Return a list to which the path of every page shown from now on is added."""
    paths = []
    page.on("framenavigated", lambda frame: paths.append(urlsplit(frame.url).path))
    return paths


@pytest.mark.database
@pytest.mark.own_server
def test_a_course_from_its_first_link_to_its_dashboard(server, device):
    instructor = device()
    screens = screens_of(instructor)
    instructor.goto(re.search(r"http\S+/setup/\S+", server.output)[0])
    create_account(instructor, name="Docente Exemplo", email="docente@example.org")
    instructor.get_by_label("Course name").fill("Aprendizado Supervisionado")
    press(instructor, "Create course")
    code = instructor.locator(".join-code").first.inner_text()
    snap(instructor, "new-course")
    instructor.click("main a[href$='/live/pauses']")
    instructor.click("main a[href$='/live/svm/1']")
    expect(instructor.get_by_role("button", name="Open the pause")).to_be_visible()
    assert len(screens) == 5, screens
    instructor.close()

    student = device(phone=True, locale="pt-BR")
    student.goto("/")
    student.get_by_label("Código da disciplina").fill(code)
    screens = screens_of(student)  # the link to join starts at the next one
    press(student, "Continuar")
    create_account(student, name="Estudante Exemplo", email="estudante@example.org")
    student.get_by_role("link", name="Começar").click()
    student.get_by_label("Sua resposta").fill("Os dois modelos otimizam objetivos diferentes.")
    student.click("#open .btn-primary")
    expect(student.locator("#open .chip").first).to_have_text("Pendente")
    vote(student, FIRST_KEY)
    expect(student.locator("#block")).to_contain_text("Sua resposta foi recebida")
    assert len(screens) == 3, screens
    student.get_by_role("link", name="Pausa 3").click()
    vote(student, FIRST_KEY | {"s3": "true"})
    expect(student.locator("#block")).to_contain_text("Sua resposta foi recebida")
    snap(student, "pause-answered")

    for position, exercise in zip((5, 6, 7), SOLVERS, strict=True):
        student.goto("/")
        student.locator("a[href*='/exercises/']").nth(position).click()
        for file, outcome in zip(SOLVERS[exercise], ("A causa", "Passou em todas"), strict=True):
            student.set_input_files("#file", SAMPLES / "submissions" / exercise / file)
            press(student, "Enviar para correção")
            expect(student.locator("#report")).to_contain_text(outcome)
            student.get_by_role("link", name="Voltar ao exercício").click()
        expect(student.locator("a[href*='/submissions/']")).to_have_count(2)

    server.restart()

    assert "/setup/" not in server.output
    dashboard = sign_in(device(), "docente@example.org")
    cells = [cell.split()[0] for cell in dashboard.locator(".grid tbody td").all_inner_texts()]
    assert cells == ["8*", "…", "10", "·", "·", "·", "0", *"·" * 9, "10", "10", "10"]
