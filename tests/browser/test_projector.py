"""A key fits the projector, with the votes of two rounds."""

import pytest
from playwright.sync_api import expect

from app.core.database import db, utcnow
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import LiveSession
from app.domain.courses.rules.changing import assign_settings
from tests.support.authoring import teach_example
from tests.support.browsing import accessibility_faults, snap, start_session
from tests.support.coursework import vote

PROJECTOR = {"width": 1280, "height": 800}
OVERFLOWS = """[document.documentElement, document.getElementById('screens'), document.querySelector('aside')]
    .some(element => element.scrollHeight > element.clientHeight)"""


def release_after_two_rounds(items):
    for item in items:
        item.live_session = LiveSession(round=2, voting=False, counted_round=2)
        assign_settings(item, {"live": True, "released_at": utcnow()})
    db.session.commit()


@pytest.mark.own_server(graders=0)  # it publishes the same lesson as the editor's tests
def test_every_key_is_read_without_scrolling(room, student, device):
    for slug in "12345":
        vote(room.item("block", slug), student, wrong=[0], live_round=1)
        vote(room.item("block", slug), student, live_round=2)
    release_after_two_rounds([item for item in course_items(room.course) if item.type.runs_live])
    for locale in ("pt-BR", "en-US"):
        page = start_session(device(locale=locale), room.instructor.user.email)
        page.set_viewport_size(PROJECTOR)
        for slug in "12345":
            page.goto(f"{room.url}/live/svm/{slug}")
            page.evaluate("document.fonts.ready")
            snap(page, f"projector-key-{slug}-{locale}")
            assert not page.evaluate(OVERFLOWS)
            expect(page.locator("#screens .panel").first).to_be_in_viewport(ratio=0.99)
    page.keyboard.press("PageDown")
    expect(page.locator("#screens .prose").last).to_be_in_viewport(ratio=0.99)  # the model answer

    release_after_two_rounds(teach_example(room).values())
    page.goto(f"{room.url}/live/{room.lesson}/1")
    assert not page.evaluate(OVERFLOWS) and accessibility_faults(page) == []
    while (forward := page.get_by_role("button", name="Next")).is_enabled():
        snap(page, f"projector-types-{page.inner_text('#screen-pager span')[0]}")
        forward.click()
    expect(page.locator("#screens .panel").last).to_be_in_viewport(ratio=0.99)
