"""With only a browser, from the starter to full marks, by way of a wrong step that the page helps to find."""

from playwright.sync_api import expect

from tests.support.browsing import LAPTOP, PHONE, accessibility_faults, look, press, snap, start_session, write_code
from tests.support.solvers import SOLVER, WRONG_STEP

MARKED_LINES = """kind => Object.values(ace.edit('editor').session.getMarkers())
    .filter(marker => marker.clazz?.endsWith(`mark-${kind}`)).map(marker => marker.range.start.row + 1)"""


def test_from_the_starter_to_full_marks_by_way_of_a_wrong_step(room, student, device):
    page = start_session(device(locale="pt-BR", has_touch=True), student.user.email)
    page.goto(f"{room.url}/exercises/{room.item('code', 'soft-margin').id}")
    expect(page.locator("#editor")).to_contain_text("raise NotImplementedError")
    write_code(page, WRONG_STEP)
    press(page, "Executar")
    press(page, "Descobrir onde erra")

    shown = page.locator(".step-caption.shown")
    expect(shown).to_contain_text("Primeiro passo errado")
    expect(shown).to_contain_text("quebrou a restrição de igualdade")
    expect(page.locator(".step-lines.shown")).to_have_text("alpha[j] -= t")
    assert page.evaluate(MARKED_LINES, "wrong-step") == [24]
    expect(page.locator("#editor .line-note.mark-wrong-step")).to_be_in_viewport()
    expect(page.get_by_role("slider")).to_be_in_viewport()
    snap(page, "wrong-step-beside-the-code", full_page=False)
    assert accessibility_faults(page, also_dark=True) == []
    look(page, "wrong-step")

    page.context.set_offline(True)
    wrong_step = shown.text_content()
    page.get_by_role("slider").press("Home")
    expect(shown).to_contain_text("Início")
    assert page.evaluate(MARKED_LINES, "step") == [9] and page.evaluate(MARKED_LINES, "wrong-step") == []
    page.set_viewport_size(PHONE)
    page.get_by_role("slider").tap()
    expect(shown).to_contain_text("Passo")
    page.get_by_role("button", name="Ir ao primeiro passo errado").tap()
    assert shown.text_content() == wrong_step
    page.set_viewport_size(LAPTOP)
    page.context.set_offline(False)

    write_code(page, SOLVER)
    expect(page.locator(".step-other-code")).to_be_visible()
    assert page.evaluate(MARKED_LINES, "wrong-step") == []
    press(page, "Executar")
    expect(page.locator("#run-title")).to_contain_text("4 de 4")
    page.context.set_offline(True)
    for _ in range(2):
        press(page, "Enviar para correção")
    expect(page.locator("#workbench .form-status")).to_contain_text("Sem conexão")
    page.context.set_offline(False)
    expect(page.locator("#report")).to_contain_text("Passou em todas")
    grade = room.grade(student, "code", "soft-margin")
    assert (grade.score, grade.used) == (1, 1)
