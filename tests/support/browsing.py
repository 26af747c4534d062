"""Steps that browser tests share."""

import os
import re
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup

from tests.support.school import PASSWORD

SCREENSHOTS = os.environ.get("MARGEM_TEST_SCREENSHOTS")
PHONE = {"width": 360, "height": 740}
LAPTOP = {"width": 1366, "height": 768}
WCAG_21_AA = {"type": "tag", "values": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]}
COLOUR_RULES = {"type": "rule", "values": ["color-contrast", "link-in-text-block"]}
# Two slow steps are left out: describing every element that passes, and copying the style sheets, which only an
# experimental rule reads.
FIND_VIOLATIONS = """async runOnly => {
    const results = await axe.run({runOnly, resultTypes: ['violations'], preload: {assets: ['media']}});
    return results.violations;
}"""

# Playwright's own ways to wait first load a large script into the page.
WAIT_FOR_THEME = """async theme => {
    const deadline = performance.now() + 60000;
    while (document.documentElement.dataset.bsTheme !== theme) {
        if (performance.now() > deadline) throw new Error(`The page did not turn ${theme}`);
        await new Promise(requestAnimationFrame);
    }
}"""


def start_session(page, login):
    """Sign the browser in without showing a page, which is quicker, for a test that goes straight to an address."""
    form = BeautifulSoup(page.request.get("/login").text(), "html.parser").select_one("form:has([name=password])")
    fields = {field["name"]: field.get("value", "") for field in form.select("input")}
    reply = page.request.post("/login", form=fields | {"login": login, "password": PASSWORD}, max_redirects=0)
    assert reply.status == 303
    return page


def sign_in(page, login, password=PASSWORD):
    page.goto("/login")
    page.fill("[name=login]", login)
    page.fill("[name=password]", password)
    page.press("[name=password]", "Enter")
    page.wait_for_url(re.compile("/courses"))
    return page


def create_account(page, **details):
    for name, value in (details | {"password": PASSWORD}).items():
        page.fill(f"[name={name}]", value)
    page.press("[name=password]", "Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def write_code(page, source):
    """Replace the code in an exercise's editor, as pasting over it does."""
    page.locator("#editor .ace_scroller").click()
    page.keyboard.press("ControlOrMeta+a")
    page.evaluate("source => ace.edit('editor').execCommand('paste', source)", source)


def vote(page, choices):
    for name, value in choices.items():
        page.check(f"#block [name={name}][value={value}]")
    page.click("#block button")


def snap(page, name, *, full_page=True):
    """Save a screenshot in the folder that MARGEM_TEST_SCREENSHOTS names, if it is set."""
    if SCREENSHOTS:
        page.screenshot(path=Path(SCREENSHOTS) / f"{name}.png", full_page=full_page)


def snap_at_both_widths(page, name):
    """Save screenshots at a laptop's width and then a phone's, at which the page is left."""
    if not SCREENSHOTS:
        return
    for device, viewport in (("laptop", LAPTOP), ("phone", PHONE)):
        page.set_viewport_size(viewport)
        snap(page, f"{name}-{device}")


def set_colour_scheme(page, scheme):
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    page.evaluate(WAIT_FOR_THEME, scheme)


def accessibility_faults(page, *, also_dark=False):
    """List what axe-core finds on the page as it stands, and sideways scrolling."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    violations = page.evaluate(FIND_VIOLATIONS, WCAG_21_AA)
    if also_dark:
        set_colour_scheme(page, "dark")
        violations += page.evaluate(FIND_VIOLATIONS, COLOUR_RULES)
        set_colour_scheme(page, "light")
    faults = [f"{page.url}: {rule['id']}: {rule['nodes'][0]['html'][:200]}" for rule in violations]
    if page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth"):
        faults.append(f"{page.url}: scrolls sideways")
    return faults


def look(page, name):
    """Assert that the page has no accessibility fault at a phone's width, and save its screenshots."""
    size = page.viewport_size
    page.set_viewport_size(PHONE)
    faults = accessibility_faults(page, also_dark=True)
    snap_at_both_widths(page, name)
    page.set_viewport_size(size)
    assert faults == []
