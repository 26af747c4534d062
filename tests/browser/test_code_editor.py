"""The editor, by keyboard and by touch, in two places and without a network."""

from playwright.sync_api import expect

from tests.support.browsing import look, press, start_session, write_code

MARK = (
    """marks => document.dispatchEvent(new CustomEvent("mark-lines", {detail: {group: "run", reveal: true, marks}}))"""
)


def test_code_is_typed_marked_and_never_lost(room, student, device):
    url = f"{room.url}/exercises/{room.item('code', 'soft-margin').id}"
    laptop = start_session(device(), student.user.email)
    phone = start_session(device(phone=True, locale="pt-BR", has_touch=True), student.user.email)
    laptop.goto(url)
    phone.goto(url)
    code = laptop.locator("textarea[name=code]")

    write_code(laptop, "def f():")
    laptop.keyboard.type("\nx = 1\n")
    laptop.keyboard.press("Tab")
    expect(code).to_have_value("def f():\n    x = 1\n        ")
    laptop.keyboard.press("Escape")
    laptop.keyboard.press("Tab")
    expect(laptop.locator("#run-button")).to_be_focused()
    expect(laptop.locator("#workbench .form-status")).to_have_text("Saved, not sent")

    laptop.evaluate(MARK, [{"line": 2, "kind": "error", "text": "<b>No</b>"}, {"line": 99, "kind": "step"}])
    expect(laptop.locator(".line-note")).to_have_text("<b>No</b>")
    expect(laptop.locator(".line-mark")).to_have_count(1)
    laptop.evaluate(MARK, [])
    expect(laptop.locator(".line-note, .line-mark")).to_have_count(0)

    phone.evaluate("scrollTo(0, 900)")
    phone.touchscreen.tap(180, 20)  # the link to the code
    expect(phone.locator("#editor")).to_be_in_viewport()
    phone.touchscreen.tap(60, 20)  # and back to the statement
    phone.wait_for_function("() => scrollY === 900")

    phone.context.set_offline(True)
    write_code(phone, "y")
    phone.get_by_role("button", name="=", exact=True).tap()
    phone.get_by_role("button", name="Indentar", exact=True).tap()
    expect(phone.locator("textarea[name=code]")).to_have_value("    y=")
    expect(phone.locator("#workbench .form-status")).to_have_text("Rascunho guardado neste aparelho.")
    phone.context.set_offline(False)
    phone.reload()
    expect(phone.locator(".other-draft")).to_be_visible()
    look(phone, "workbench")

    press(laptop, "Start again from the starter")
    expect(laptop.locator("#earlier-code summary")).to_have_text("Earlier drafts (2)")
