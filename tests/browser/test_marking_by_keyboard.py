import sqlalchemy as sa
from playwright.sync_api import expect

from app.core.database import db
from app.domain.work.answers.models import Answer, Mark
from tests.support.browsing import accessibility_faults, press, start_session
from tests.support.coursework import vote, write

TEXTS = ("Os objetivos diferem.", "Há um defeito no programa.", "O caso é limítrofe.")


def test_from_the_dashboard_through_the_queue_by_keyboard_and_without_scripts(room, device):
    for text in TEXTS:
        student = room.add()
        write(room.item("open"), student, text)
        vote(room.item("block"), student, wrong=[1])
    db.session.commit()
    page = start_session(device(), room.instructor.user.email)
    page.goto(f"{room.url}/dashboard")
    expect(page.locator("#scores img").first).not_to_have_js_property("naturalWidth", 0)
    assert not accessibility_faults(page)
    page.locator(".headline a").last.click()
    page.get_by_role("link", name="Mark 3").click()

    page.wait_for_load_state()
    page.keyboard.type("13cSee pause 1")  # once in the comment, keys are only letters
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("1 of 3 marked")).to_be_visible()
    page.wait_for_load_state()
    assert not accessibility_faults(page)
    page.keyboard.type("2q")
    page.keyboard.press("Enter")
    expect(page.get_by_text("2 of 3 marked")).to_be_visible()

    plain = device(java_script_enabled=False, storage_state=page.context.storage_state())
    plain.goto(page.url)
    plain.check("[name=criteria][value=a]")
    press(plain, "Save and next")
    expect(plain.get_by_text("Every answer to this question is marked")).to_be_visible()
    of_question = sa.select(Mark).join(Answer).filter_by(item_id=room.item("open").id)
    marks = db.session.scalars(of_question.order_by(Mark.marked_at))
    expected = [(["a", "c"], "See pause 1"), (["b"], "See pause 1"), (["a"], "")]
    assert [(mark.criteria, mark.comment) for mark in marks] == expected
