"""Fixtures that give browser tests a running server and Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.application import fresh_installation
from tests.support.browsing import LAPTOP, PHONE
from tests.support.server import Server

# Generous, because a busy machine is no failure.
TIMEOUT_MS = 60_000
# The shell is Chromium without its own interface, which takes half of the processor time.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# A page lives for about a second, which repays neither optimising its scripts nor collecting their garbage often.
JS_FLAGS = "--no-opt --no-maglev --single-threaded-gc --min-semi-space-size=64"
ARGUMENTS = ["--disable-quic", "--disable-gpu", f"--js-flags={JS_FLAGS}"]


@pytest.fixture(scope="package")
def common_server(migrated, tmp_path_factory):
    """The server of every browser test that is not marked `own_server`. Each test has a course of its own there."""
    folder = tmp_path_factory.mktemp("browser")
    with fresh_installation(migrated, folder) as settings, Server(settings, folder / "server.log") as server:
        yield server


@pytest.fixture
def settings(request, migrated, tmp_path):
    if request.node.get_closest_marker("own_server"):
        with fresh_installation(migrated, tmp_path) as settings:
            yield settings
    else:
        yield request.getfixturevalue("common_server").settings


@pytest.fixture
def server(request, settings, tmp_path):
    if marker := request.node.get_closest_marker("own_server"):
        graders = marker.kwargs.get("graders", 1)
        with Server(settings, tmp_path / "server.log", MARGEM_GRADERS=str(graders)) as server:
            yield server
        server.assert_no_traceback()
    else:
        server = request.getfixturevalue("common_server")
        earlier_output = server.output
        yield server
        server.assert_no_traceback(after=earlier_output)


@pytest.fixture(scope="package")
def chromium():
    path = next(filter(None, map(shutil.which, (os.environ.get("MARGEM_TEST_CHROMIUM", ""), *BROWSERS))), None)
    if path is None:
        pytest.skip("Browser tests need Chromium on the PATH, or in MARGEM_TEST_CHROMIUM")
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=ARGUMENTS)
        yield browser
        browser.close()


@pytest.fixture
def device(chromium, server):
    """Call it for a page in a browser of its own. A script error, a policy violation or another host fails the test."""
    contexts = []
    faults = []

    def note_request(request):
        if not request.url.startswith((server.url, "data:")):
            faults.append(f"requested {request.url}")

    def note_console_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_page(*, phone=False, locale="en-US", **options):
        context = chromium.new_context(
            base_url=server.url, viewport=PHONE if phone else LAPTOP, locale=locale, reduced_motion="reduce", **options
        )
        context.set_default_timeout(TIMEOUT_MS)
        contexts.append(context)
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", note_console_message)
        page.on("request", note_request)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
