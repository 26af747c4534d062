import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browsing import LAPTOP, PHONE

# Generous, because a busy machine is no failure.
PATIENCE_MS = 60_000
# The shell is Chromium without its own interface, which takes half of the processor time.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def chromium():
    path = next(filter(None, map(shutil.which, (os.environ.get("MARGEM_TEST_CHROMIUM", ""), *BROWSERS))), None)
    if path is None:
        pytest.skip("Browser tests need Chromium on the PATH, or in MARGEM_TEST_CHROMIUM")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-quic", "--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def device(chromium, server):
    """Call it for a page in a browser of its own. A script error, a policy violation or another host fails the test."""
    contexts, faults = [], []

    def note_request(request):
        if not request.url.startswith((server.url, "data:")):
            faults.append(f"requested {request.url}")

    def open_page(*, phone=False, locale="en-US", **options):
        context = chromium.new_context(
            base_url=server.url, viewport=PHONE if phone else LAPTOP, locale=locale, reduced_motion="reduce", **options
        )
        context.set_default_timeout(PATIENCE_MS)
        contexts.append(context)
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", note_request)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
