from playwright.sync_api import expect

from tests.support.browsing import look, press, start_session
from tests.support.notebooks import DOT, HOSTILE_CELLS, code, notebook, prose, shown

CELLS = (prose("# Margem\nVale $2/w$."), code("def fit_soft_margin(X, y, C): return 1", shown({"image/png": DOT})))


def test_a_notebook_is_marked_by_keyboard_and_nothing_in_it_runs_or_fetches(room, student, device):
    item = room.item("code", "soft-margin")
    marker = start_session(device(), room.instructor.user.email)
    marker.goto(f"{room.url}/marking")
    marker.click(f"#exercises a[href*='/{item.id}/']")
    marker.locator("#rubric textarea").first.fill("Explains the margin")
    press(marker, "Save")
    expect(marker.get_by_text("The exercise has a marked part.")).to_be_visible()

    page = start_session(device(phone=True), student.user.email)
    page.goto(f"{room.url}/exercises/{item.id}")
    file = {"name": "svm.ipynb", "mimeType": "application/json", "buffer": notebook(*CELLS, *HOSTILE_CELLS)}
    page.set_input_files("#file", file)
    page.click("#send-button")
    expect(page.get_by_text("These checks give 70% of the score.")).to_be_visible()

    requested = []
    marker.on("request", lambda request: requested.append(request.url))
    marker.goto(f"{room.url}/marking/questions/{item.id}/next")
    expect(marker.locator("#notebook math").first).to_be_visible()
    expect(marker.get_by_alt_text("Plot").last).to_have_js_property("naturalWidth", 9)  # the SVG
    assert marker.evaluate("window.ran") is None
    assert all(url.startswith("data:") or "/marking/" in url or "/assets/" in url for url in requested)
    marker.keyboard.type("1")
    marker.click("#line-2")
    marker.keyboard.type("Só 1?")
    marker.keyboard.press("Control+Enter")
    expect(marker.locator(".comment")).to_contain_text("Só 1?")
    marker.keyboard.press("Escape")
    marker.keyboard.type("cClaro.")
    marker.keyboard.press("Control+Enter")
    expect(marker.get_by_text("Marked (1)")).to_be_visible()
    page.goto(f"{room.url}/exercises/{item.id}")
    expect(page.locator("#marked-part")).to_contain_text("Claro.")
    expect(page.locator("#marked-part")).not_to_contain_text("Not met")
    look(page, "marked-part")
