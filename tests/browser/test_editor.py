"""Next week's lesson, from an empty installation to a student's graded answer."""

import base64
import math
import re
import time

import pytest
from playwright.sync_api import expect

from app.domain.courses.members.models import Role
from tests.support.authoring import PAUSE, QUESTIONS, drafted, png, teach_example, upload, zipped_example
from tests.support.browsing import create_account, look, press, start_session

PASTE_IMAGE = """(field, content) => {
    const clipboardData = new DataTransfer();
    const bytes = Uint8Array.from(atob(content), (each) => each.charCodeAt(0));
    clipboardData.items.add(new File([bytes], "image.png", {type: "image/png"}));
    field.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
}"""
SOLUTION = """import numpy as np


def nearest(X, x):
    \"""Return the index of the row of X that is nearest to x.\"""
    return int(np.linalg.norm(np.array(X) - x, axis=1).argmin())
"""


def add(page, label, where="main"):
    with page.expect_navigation():
        page.locator(where).get_by_role("button", name=label).last.click()


@pytest.mark.own_server
def test_a_lesson_goes_from_nothing_to_a_graded_answer(server, device):
    page = device()
    page.goto(re.search(r"http\S+/setup/\S+", server.output)[0])
    create_account(page, name="Docente Exemplo", email="docente@example.org")
    page.get_by_role("link", name="Write a lesson").click()
    look(page, "editor-list")
    page.get_by_label("Title").fill("k-NN")
    press(page, "Start writing")
    look(page, "editor-empty")
    page.get_by_label("Title of a new pause").fill("Neighbours")
    add(page, "Add a pause")

    add(page, "Single choice")
    page.keyboard.type("With $k = 1$, which class wins?")
    page.evaluate("window.prompt = () => 'A red bar'")
    page.locator(":focus").evaluate(PASTE_IMAGE, base64.b64encode(png()).decode())
    expect(page.locator(".preview img[alt='A red bar']")).to_have_js_property("naturalWidth", 120)
    for number, text in enumerate(("Red", "Blue", "Neither")):
        page.fill(f"[name='ask.0.option.{number}.text.en']", text)
    expect(page.locator("[id='ask.0.option.problems']")).to_contain_text("No option is marked as right")
    page.get_by_label("Right").first.check()
    add(page, "Numeric answer")
    page.keyboard.type("How far is $([[a]], 4)$ from the origin?")
    add(page, "Drawn value")
    for label, value in (("Name", "a"), ("From", "1"), ("To", "9"), ("Right answer", "sqrt(a^2 + 16)")):
        page.get_by_label(label, exact=True).fill(value)
    expect(page.locator(".form-status")).to_have_text("Draft saved")
    page.reload()
    expect(page.get_by_label("Right answer")).to_have_value("sqrt(a^2 + 16)")
    look(page, "editor-pause")
    add(page, "Try as a student")
    look(page, "editor-trial")
    page.get_by_role("link", name="Back to writing").click()
    add(page, "Done")

    page.get_by_label("Title of a new exercise").fill("The nearest row")
    add(page, "Add an exercise")
    page.get_by_label("The task").fill("Write `nearest(X, x)`.")
    page.get_by_label("Model solution").fill(SOLUTION)
    page.get_by_label("Example calls").fill("nearest([[0, 0], [3, 3]], [2, 2])\nnearest([[1, 0], [0, 5]], [0, 0])")
    add(page, "Run the checks")
    expect(page.locator("#checking")).to_contain_text("the solution passes")
    look(page, "editor-exercise")
    add(page, "Done")
    press(page, "Publish")
    expect(page.locator("#publish")).to_contain_text("Published, as version 1")
    look(page, "editor-published")
    page.get_by_role("link", name="A new course with this lesson").click()
    page.get_by_label("Course name").fill("Aprendizado Supervisionado")
    page.check("[name=lesson_mode][value=practice]")
    press(page, "Create course")
    code = page.locator(".join-code").first.inner_text()

    student = device(phone=True, locale="pt-BR")
    student.goto(f"/join?code={code}")
    create_account(student, name="Estudante Exemplo", email="estudante@example.org")
    student.get_by_role("link", name="Começar").click()
    expect(student.get_by_alt_text("A red bar")).to_have_js_property("naturalWidth", 120)
    student.get_by_label("Red").check()
    press(student, "Enviar resposta")
    expect(student.locator("section[id^=choice-]")).to_contain_text("Sua resposta está certa")
    drawn = int(student.locator("section[id^=numeric-] mn").first.text_content())
    student.get_by_label("Sua resposta").fill(f"{math.hypot(drawn, 4):.3f}".replace(".", ","))
    student.get_by_role("group", name="Qual você quis dizer?").get_by_role("radio").first.check()
    look(student, "ambiguous-number")
    press(student, "Enviar resposta")
    expect(student.locator("section[id^=numeric-]")).to_contain_text("Sua resposta está certa")
    student.goto("/")
    student.get_by_role("link", name="The nearest row").click()
    own = b"import math\ndef nearest(X, x):\n    return min(range(len(X)), key=lambda i: math.dist(X[i], x))"
    student.set_input_files("#file", {"name": "knn.py", "mimeType": "text/x-python", "buffer": own})
    press(student, "Enviar para correção")
    expect(student.locator("#report")).to_contain_text("100%")


def field(page, name):
    return page.locator(f"[name='{name}']")


def saved(page):
    expect(page.locator(".form-status")).to_have_text("Draft saved")


def warns_on_leaving(page):
    return page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def reconnect_and_lose_the_first_reply(page):
    lost = []

    def handle(route):
        if lost:
            route.continue_()
            return
        route.fetch()
        route.abort()
        lost.append(route.request)

    page.route(re.compile("/autosave"), handle)
    page.context.set_offline(False)
    deadline = time.monotonic() + 60
    while not lost:
        assert time.monotonic() < deadline, "the page never sent its text again"
        page.wait_for_timeout(100)


@pytest.mark.own_server(graders=0)  # it uploads the same lesson as the tests below
def test_two_authors_write_one_pause_at_once(room, device):
    colleague = room.add(Role.INSTRUCTOR, name="Bia Exemplo")
    front = upload(room.instructor, zipped_example())
    room.instructor.submit(front, "form[action$=authors]", {"login": colleague.user.email})
    ana, bia = (start_session(device(), person.user.email) for person in (room.instructor, colleague))
    for page in (ana, bia):
        page.goto(PAUSE)

    field(bia, "ask.1.prompt.en").fill("What comes with a larger $k$?")
    saved(bia)
    field(ana, "title.en").fill("Votes")
    expect(field(ana, "ask.1.prompt.en")).to_have_value("What comes with a larger $k$?")
    expect(ana.locator("#news")).to_have_text("Changed by Bia Exemplo: Question 2.")

    # Bia moves the question in which Ana is typing.
    with bia.expect_navigation():
        bia.locator("[value='up ask.3']").click()
    field(ana, "ask.3.prompt.en").fill("Half are wrong. ")
    expect(field(ana, "ask.2.prompt.en")).to_be_focused()
    ana.keyboard.type("What is the error rate?")
    saved(ana)
    assert drafted()["ask"][2]["prompt"] == "Half are wrong. What is the error rate?"

    field(bia, "ask.2.prompt.en").fill("Of 10 predictions, 5 are wrong. What is the error rate?")
    expect(bia.locator(".alternative")).to_contain_text("Half are wrong.")
    expect(field(bia, "ask.2.prompt.en")).to_have_value(re.compile("Of 10"))
    look(bia, "editor-conflict")
    add(bia, "Use this one")
    expect(bia.locator(".alternative")).to_have_count(0)
    field(ana, "title.en").fill("Voting")
    expect(field(ana, "ask.2.prompt.en")).to_have_value(re.compile("Of 10"))

    ana.get_by_role("link", name="History").click()
    expect(ana.locator("#set-aside")).to_contain_text("Half are wrong.")
    look(ana, "editor-history")
    ana.locator("main details a").last.click()
    look(ana, "editor-earlier-version")
    add(ana, "Restore this version")
    expect(field(ana, "ask.1.prompt.en")).to_have_value("What does a larger $k$ bring?")


def test_typing_outlives_a_dropped_network_and_a_lost_reply(room, device):
    teach_example(room)
    first = start_session(device(), room.instructor.user.email)
    first.goto(PAUSE)
    assert not warns_on_leaving(first)
    first.context.set_offline(True)
    field(first, "ask.3.key").fill("0,3")
    press(first, "Done")
    expect(first.locator(".form-status")).to_contain_text("No connection")
    assert warns_on_leaving(first)

    reconnect_and_lose_the_first_reply(first)
    field(first, "ask.3.key").fill("0,25")
    saved(first)
    assert not warns_on_leaving(first)

    first.get_by_role("button", name="Matching").dblclick()
    expect(first.locator(".row-head h2")).to_have_count(len(QUESTIONS) + 1)
    with first.expect_navigation():
        first.locator("[value='remove ask.9']").click()
    look(first, "editor-every-type")
    add(first, "Done")
    press(first, "Publish")
    first.get_by_role("link", name="See what version 2 changes").click()
    expect(first.locator("main")).to_contain_text("Key: 0.25")
    look(first, "editor-move")


@pytest.mark.own_server(graders=0)  # it publishes the same lesson as the test above
def test_every_type_is_answered_live_on_a_phone(room, device):
    items, person = teach_example(room, mode="live"), room.add()
    projector = start_session(device(), room.instructor.user.email)
    student = start_session(device(phone=True), person.user.email)
    projector.goto(f"{room.url}/live/{room.lesson}/1")
    student.goto(f"{room.url}/live")
    press(projector, "Open the pause")
    student.get_by_label("Square", exact=True).check()
    student.get_by_label("Less variance").check()
    student.fill("#numeric-distance [name=typed]", "3")
    student.fill("#numeric-error [name=typed]", "50 %")
    expect(student.locator("#numeric-error")).to_contain_text("Read as 0.5")
    student.fill("#short-name [name=typed]", "Overfitting")
    for number, match in enumerate(("Manhattan", "Chebyshev")):
        student.select_option(f"[name=m{number}]", label=match)
    look(student, "types-asked")
    answered = ("vote", "larger-k", "distance", "error", "name", "norms")
    for name in answered:
        student.locator(f"#{items[name].anchor} button").press("Enter")
        expect(student.locator(f"#{items[name].anchor}")).to_contain_text("Your answer was received")
    press(projector, "Close and show the votes")
    press(projector, "Show the key")
    expect(student.locator("#matching-norms")).to_contain_text("Partly right: 50%")
    assert [room.transcript(person).grades[items[name].id].score for name in answered] == [1, 0.5, 0, 1, 1, 0.5]
    look(student, "types-revealed")
    look(projector, "types-projected")
    for name, path in {
        "analysis": "dashboard/statements",
        **{each: f"items/{items[each].id}/regrade" for each in ("vote", "error", "norms")},
    }.items():
        projector.goto(f"{room.url}/{path}?lesson={room.lesson}")
        look(projector, f"types-{name}")
