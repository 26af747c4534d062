"""A figure is a placeholder, then a picture or a message, and never a broken image."""

import pytest
import sqlalchemy as sa
from playwright.sync_api import expect

from app.core.database import db
from app.core.drawings import Drawing
from app.core.jobs.models import Job
from app.domain.content.snapshots import lessons
from app.domain.content.tasks import figure_order
from tests.support.browsing import snap_at_both_widths, start_session

FIGURE_WIDTH = 422
NOTICE_WIDTH = 400
BLANK_WIDTH = 440


@pytest.fixture
def stuck_job(room):
    """The query for the job of the first pause's first figure, which no worker can take."""
    order = figure_order(lessons()["svm"], None, "separating-lines", "en")
    db.session.execute(sa.delete(Drawing).filter_by(key=order.key))
    order.task.enqueue(order.key, order.arguments, needs="a version that no worker has")
    db.session.commit()
    yield Job.subject == order.key
    db.session.execute(sa.delete(Job).filter_by(subject=order.key))
    db.session.commit()


def open_pause(page, room):
    page.goto(f"{room.url}/lessons/svm/pauses/1", wait_until="domcontentloaded")
    return page.locator("img.drawing").first


def test_a_figure_arrives_after_a_wait_or_a_dropped_network_or_says_that_it_failed(room, student, device, stuck_job):
    page = start_session(device(phone=True), student.user.email)
    image = open_pause(page, room)
    expect(image).to_have_js_property("complete", False)
    db.session.execute(sa.update(Job).where(stuck_job).values(failed=True))
    db.session.commit()
    expect(image).to_have_js_property("naturalWidth", NOTICE_WIDTH)
    snap_at_both_widths(page, "figure-failed")

    db.session.execute(sa.delete(Job).where(stuck_job))
    db.session.commit()
    plain = start_session(device(java_script_enabled=False), student.user.email)
    with plain.expect_response(lambda response: "separating-lines" in response.url) as first_reply:
        open_pause(plain, room)
    assert first_reply.value.status in (200, 202) and b"<svg" in first_reply.value.body()

    page.route("**/figures/*", lambda route: route.abort())
    image = open_pause(page, room)
    expect(image).to_have_js_property("naturalWidth", BLANK_WIDTH)
    snap_at_both_widths(page, "figure-placeholder")
    page.unroute("**/figures/*")
    expect(image).to_have_js_property("naturalWidth", FIGURE_WIDTH)
