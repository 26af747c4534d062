"""Run shows its result in the page and marks an error in the editor, through a double click and a lost network."""

from playwright.sync_api import expect

from tests.support.browsing import look, start_session, write_code
from tests.support.solvers import SOLVER

BROKEN = SOLVER.replace("w = (alpha * y) @ X", "w = X @ (alpha * y)")


def test_an_error_is_marked_then_mended_without_leaving_the_page(room, student, device):
    page = start_session(device(locale="pt-BR"), student.user.email)
    page.goto(f"{room.url}/exercises/{room.item('code', 'soft-margin').id}")
    posts = []
    page.on("request", lambda request: request.url.endswith("/runs") and posts.append(request))
    write_code(page, BROKEN)
    page.evaluate("() => { for (const _click of [1, 2]) document.getElementById('run-button').click() }")
    expect(page.locator("#editor .line-note.mark-error")).to_contain_text("ValueError")
    expect(page.locator("#announcer")).to_contain_text("linha 26")
    assert len(posts) == 1

    write_code(page, SOLVER)
    page.context.set_offline(True)
    page.keyboard.press("ControlOrMeta+Enter")
    expect(page.locator("#run-status")).to_contain_text("Sem conexão")
    page.context.set_offline(False)
    expect(page.locator("#run-title")).to_contain_text("4 de 4")
    expect(page.locator("#editor .line-note")).to_have_count(0)
    assert page.locator("[name=code]").input_value() == SOLVER and page.locator("#editor :focus").count()
    look(page, "run")
