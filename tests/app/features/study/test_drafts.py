"""No text is lost between a student's devices, and a Send from a stale page spends no attempt."""

import itertools
from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.domain.work.answers.drafts import MAX_VERSIONS
from app.domain.work.answers.models import Draft
from tests.support.coursework import stored_answers
from tests.support.school import at_once, soup, text_of

HOUR = timedelta(hours=1)
OLD, NEWER = "A margem é larga", "A margem é larga, e só os vetores de suporte a definem."
ANSWER_FORM = "#open form:has(textarea)"
_writers = itertools.count()


class Tab:
    """An open page, which autosaves as `drafts.js` does."""

    def __init__(self, student, path):
        self.student, self.page = student, student.get(path)
        self.writer, self.changes = f"tab{next(_writers)}", 0
        self.box = soup(self.page).select_one("#text")
        self.text = self.box.text.strip()

    @property
    def fields(self):
        hidden = soup(self.page).select(f"{ANSWER_FORM} input[type=hidden]")
        stamp = f"{self.writer}.{self.changes}" if self.changes else ""
        return {field["name"]: field.get("value", "") for field in hidden} | {"text": self.text, "stamp": stamp}

    def type(self, text):
        self.text = text
        self.changes += 1
        return self.student.post(self.box["data-draft-url"], self.fields)

    def send(self):
        return self.student.submit(self.page, ANSWER_FORM, self.fields)


@pytest.fixture
def tab(room, student):
    return lambda path=None: Tab(student, path or room.pause_url())


def texts(page, selector):
    return [found.text for found in soup(page).select(f"{selector} .typed")]


def choose(student, page, text):
    return student.submit(page, f'.held-drafts form:has([name=text][value="{text}"])')


def stale_send(tab, path=None):
    phone = tab(path)
    phone.type(OLD)
    tab(path).type(NEWER)
    return phone.send()


@pytest.mark.parametrize(("chosen", "still_listed"), [(OLD, [NEWER]), (NEWER, [])])
def test_a_stale_send_spends_no_attempt_and_the_student_chooses(room, student, tab, chosen, still_listed):
    page = stale_send(tab)

    assert (page.status_code, room.grade(student, "open").used) == (409, 0)
    assert texts(page, ".held-drafts") == texts(student.get(room.pause_url()), ".held-drafts") == [OLD, NEWER]
    assert "Choose which one" in text_of(student.get(room.url))

    for _click in range(2):
        answered = choose(student, page, chosen)
    assert [answer.text for answer in stored_answers("open")] == [chosen]
    assert (texts(answered, ".earlier-drafts"), texts(answered, ".held-drafts")) == (still_listed, [])
    assert "Choose which one" not in text_of(student.get(room.url))


def test_a_page_without_scripts_is_held_too_however_often_it_sends(room, student, tab):
    page = student.get(room.pause_url())
    tab().type(NEWER)
    for fields in ({}, {}, {"stamps": None, "stamp": None}):
        held = student.fill(page, {"text": OLD} | fields, ANSWER_FORM)
        assert texts(held, ".held-drafts") == [NEWER, OLD]

    answered = student.fill(held, {"text": "As duas, reescritas."}, ANSWER_FORM)
    assert [answer.text for answer in stored_answers("open")] == ["As duas, reescritas."]
    assert texts(answered, ".earlier-drafts") == [OLD, NEWER]


@pytest.mark.parametrize("late_days", [0, 9 / 24])
def test_the_choice_is_on_time_after_the_deadline_and_an_edit_is_not(room, student, tab, clock, late_days):
    deadline = utcnow() + HOUR
    room.item("open", closes_at=deadline, late_days=late_days, late_penalty=0.5)
    room.item("open", hold_key=True)
    page = stale_send(tab)
    laptop = tab()
    clock.shift(2 * HOUR)
    laptop.type("Escrita depois do prazo.")
    if not late_days:
        assert "has closed" in text_of(laptop.send())
    else:
        page = choose(student, page, NEWER)  # it had not seen the third text
        assert text_of(page, ".held-drafts").count("After the deadline") == 1

    answered = choose(student, page, NEWER)

    (answer,) = stored_answers("open")
    assert answer.text == NEWER and answer.received_at < deadline
    assert "Escrita depois do prazo." in text_of(answered)


def test_the_choice_outlasts_a_live_pause_and_staff_see_that_send_was_pressed(room, student, tab):
    def step(name, slug="1"):
        room.instructor.send(f"{room.url}/live/svm/{slug}/{name}", {"round": 1})

    step("open")
    page = stale_send(tab, f"{room.url}/live")
    step("reveal")
    step("open", "2")

    waiting = room.instructor.get(f"{room.url}/items/{room.item('open').id}/drafts")
    assert texts(waiting, ".options") == [OLD, NEWER] and "Send was pressed" in text_of(waiting)
    assert "Model answer" not in text_of(student.get(room.pause_url()))
    assert "Pause 2" in text_of(choose(student, page, OLD))
    assert "Model answer" in text_of(student.get(room.pause_url()))
    assert [answer.text for answer in stored_answers("open")] == [OLD]


@pytest.mark.parametrize("last_sent", [OLD, NEWER])
def test_once_the_key_is_out_only_the_text_last_sent_can_become_the_answer(room, student, tab, clock, last_sent):
    deadline = utcnow() + HOUR
    room.item("open", closes_at=deadline)
    other = NEWER if last_sent == OLD else OLD
    tabs = {other: tab(), last_sent: tab()}
    for text, page in tabs.items():
        page.type(text)
    for page in tabs.values():
        held = page.send()
    clock.shift(2 * HOUR)

    refused = choose(student, held, other)

    assert refused.status_code == 422 and not stored_answers("open")
    assert texts(refused, ".held-drafts") == [other, last_sent]
    assert texts(refused, ".held-drafts form:has(button)") == [last_sent]
    assert "you can only send the version" in text_of(student.get(room.url))
    practice = f"{room.url}/items/{room.item('open').id}/practice"  # it would show the model answer
    assert student.get(practice).status_code == 409
    choose(student, refused, last_sent)
    assert student.get(practice).status_code == 200
    (answer,) = stored_answers("open")
    assert answer.text == last_sent and answer.received_at < deadline


def test_an_instructor_can_accept_another_held_version_after_the_key(room, student, tab, clock):
    item = room.item("open", closes_at=utcnow() + HOUR)
    stale_send(tab)
    clock.shift(2 * HOUR)
    page = room.instructor.get(f"{room.url}/items/{item.id}/drafts")
    assert text_of(page).count("Send was pressed") == 1

    box = next(label.input for label in soup(page).select(".choice") if NEWER in label.text)
    room.instructor.submit(page, "form.panel", {box["name"]: box["value"]})

    assert [answer.text for answer in stored_answers("open")] == [NEWER]
    assert not texts(student.get(room.pause_url()), ".held-drafts")


@pytest.mark.parametrize("earlier", [[], ["A primeira."]])
def test_closing_the_term_lists_a_held_send_and_accepts_its_text(room, student, tab, clock, earlier):
    deadline = utcnow() + HOUR
    room.item("open", closes_at=deadline, attempts=2)
    for text in earlier:
        first = tab()
        first.type(text)
        first.send()
    stale_send(tab)
    clock.shift(2 * HOUR)
    remedy = 'form[action*="held-sends"]'

    room.instructor.submit(room.instructor.get(f"{room.url}/closing"), remedy)

    answers = stored_answers("open")
    assert [answer.text for answer in answers] == [*earlier, OLD] and answers[-1].received_at < deadline
    assert not soup(room.instructor.get(f"{room.url}/closing")).select(remedy)


def test_a_stale_send_after_the_close_is_only_a_draft(room, student, tab):
    phone = tab()
    tab().type(NEWER)
    room.item("open", closes_at=utcnow() - HOUR)
    phone.text = OLD

    assert "has closed" in text_of(phone.send())
    page = student.get(room.pause_url())
    assert (text_of(page, "#text"), texts(page, ".earlier-drafts"), texts(page, ".held-drafts")) == (NEWER, [OLD], [])


def test_an_autosave_from_a_stale_page_is_kept_beside_the_newer_text(room, student, tab):
    phone = tab()
    tab().type(NEWER)

    assert texts(phone.type(OLD), ".other-draft") == [NEWER]
    third = tab()
    assert (third.text, texts(third.page, ".other-draft")) == (NEWER, [OLD])

    button = soup(third.page).select_one(".other-draft button")
    page = student.post(button["formaction"], third.fields | {"use": button["value"]})
    assert (text_of(page, "#text"), texts(page, ".other-draft"), texts(page, ".earlier-drafts")) == (OLD, [], [NEWER])
    phone.type(f"{OLD} Pronto.")
    assert phone.send().status_code == 200


def test_a_text_that_another_device_erased_or_sent_over_can_be_read(room, student, tab):
    offline = tab()
    tab().type(NEWER)
    eraser = tab()
    eraser.type("")
    eraser.type("Curta.")
    delayed = eraser.fields
    eraser.type("Curta!")
    eraser.send()

    assert student.post(eraser.box["data-draft-url"], delayed).status_code == 205
    assert offline.type("Sem rede.").status_code == 205
    page = student.get(room.pause_url())
    assert (text_of(page, "#text"), texts(page, ".earlier-drafts")) == ("Sem rede.", [NEWER])


def test_two_devices_at_once_lose_nothing(room, student, tab):
    phone, laptop = tab(), tab()
    action = soup(phone.page).select_one(ANSWER_FORM)["action"].partition("#")[0]
    at_once(
        (student, action, phone.fields | {"text": OLD}),
        (student, laptop.box["data-draft-url"], laptop.fields | {"text": NEWER}),
    )
    shown = text_of(student.get(room.pause_url()))
    assert OLD in shown and NEWER in shown


def test_the_number_of_versions_is_bounded_and_copies_go_first(tab):
    tab().type("Um começo abandonado.")
    writing = tab()
    for number in range(MAX_VERSIONS + 2):
        previous = writing.fields["stamp"] or writing.fields["stamps"]
        writing.writer = f"reload{number}"
        writing.changes = 1
        fields = writing.fields | {"text": "a" * (number + 1), "stamps": previous}
        assert writing.student.post(writing.box["data-draft-url"], fields).status_code == 204

    assert db.session.scalar(sa.select(sa.func.count(Draft.id))) == MAX_VERSIONS
    assert texts(tab().page, ".earlier-drafts") == ["Um começo abandonado."]


@pytest.mark.parametrize("left_out", ["attempt", "edition"])
def test_a_form_that_leaves_out_a_guard_is_refused(room, student, left_out):
    page = student.get(room.pause_url())
    for form, fields in ((ANSWER_FORM, {"text": OLD}), ("#block form", room.choices())):
        assert "no attempt was used" in text_of(student.fill(page, fields | {left_out: None}, form))
    assert not stored_answers("open") and not stored_answers("block")
