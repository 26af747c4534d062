from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from playwright.sync_api import expect

from app.core.database import db, utcnow
from app.domain.courses.members.models import Membership
from app.domain.courses.members.sections import add_section
from app.domain.identity.passwords import hash_password, set_password
from tests.support.browsing import PHONE, accessibility_faults, look, press, sign_in, snap, start_session, vote
from tests.support.school import PASSWORD, soup, text_of


def test_a_two_round_pause_with_a_projector_and_three_phones(room, server, device):
    room.item("block", live=True), room.item("open", live=True)
    students = [room.add() for _ in range(3)]
    projector = start_session(device(locale="pt-BR"), room.instructor.user.email)
    projector.goto(f"{room.url}/live/svm/1")
    phones = [start_session(device(phone=True, locale="pt-BR"), student.user.email) for student in students]
    for phone in phones:
        phone.goto(f"/join?code={room.course.join_code}&live=1")  # what the QR code holds

    def check(step):
        for name, page in (("projector", projector), ("phone", phones[0])):
            snap(page, f"live-{step}-{name}")
            assert accessibility_faults(page) == []

    check("1-waiting")
    press(projector, "Abrir a pausa")
    phones[0].fill("#text", "Um modelo maximiza a verossimilhança, e o outro")
    phones[1].fill("#text", "Só os vetores de suporte decidem a reta da SVM.")
    phones[1].click("#open .btn-primary")
    for phone, wrong in zip(phones, [{0}, (), {0, 3}], strict=True):
        vote(phone, room.choices(wrong=wrong))
        expect(phone.locator("#block")).to_contain_text("foi recebida")
    expect(projector.locator(".headcount")).to_have_text("3")
    check("2-voting")

    press(projector, "Fechar e mostrar os votos")
    expect(projector.locator(".votes").first).to_contain_text("Verdadeira 67%")
    expect(projector.locator("#stage")).not_to_contain_text("Gabarito")
    check("3-votes")

    server.restart()
    phones[0].focus("#text")
    press(projector, "Abrir segunda rodada")
    expect(phones[0].locator("#block")).to_contain_text("Segunda rodada")
    expect(phones[0].locator("#text")).to_be_focused()
    phones[0].keyboard.type(", a margem.")
    phones[0].click("#open .btn-primary")
    for phone, wrong in zip(phones, [(), (), {3}], strict=True):
        expect(phone.locator("#block")).to_contain_text("Segunda rodada")
        vote(phone, room.choices(wrong=wrong))
    expect(projector.locator(".headcount")).to_have_text("3")
    press(projector, "Fechar e mostrar os votos")
    projector.get_by_role("link", name="Escolher respostas").click()
    projector.get_by_label("verossimilhança, e o outro, a margem.").check()
    press(projector, "Mostrar estas")
    expect(projector.locator("blockquote")).to_have_count(1)
    check("4-both-rounds")

    press(projector, "Mostrar o gabarito; vale a rodada 2")
    expect(projector.locator(".explanation")).to_have_count(4)
    expect(phones[0].locator("#block")).to_contain_text("Você acertou as quatro")
    check("5-key")
    assert [room.grade(student, "block").score for student in students] == [1, 1, 0]


def test_typing_survives_a_reload_a_dropped_connection_and_an_expired_sign_in(room, student, device):
    phone = start_session(device(phone=True), student.user.email)
    phone.goto(room.pause_url())
    phone.fill("#text", "First")
    expect(phone.locator("#open")).to_contain_text("Draft saved")
    assert "First" in student.get(room.pause_url()).text  # on another device too

    phone.context.set_offline(True)
    phone.fill("#text", "First, second")
    expect(phone.locator("#open")).to_contain_text("kept on this device")
    phone.context.set_offline(False)
    phone.reload()
    expect(phone.locator("#text")).to_have_value("First, second")

    set_password(student.user, hash_password(PASSWORD))  # ends every session
    db.session.commit()
    phone.fill("#text", "First, second, third")
    phone.click("#open .btn-primary")
    expect(phone.locator("#typed")).to_have_value("First, second, third")
    sign_in(phone, student.user.email).goto(room.pause_url())
    expect(phone.locator("#text")).to_have_value("First, second, third")

    phone.context.set_offline(True)
    phone.dblclick("#open .btn-primary")
    expect(phone.locator("#open")).to_contain_text("keeps trying")
    phone.context.set_offline(False)
    expect(phone.locator("#sent-text")).to_have_text("First, second, third")
    assert room.grade(student, "open").used == 1


def test_an_old_phone_without_storage_still_answers(room, student, device):
    phone = device(phone=True)
    phone.add_init_script("delete AbortSignal.timeout; Object.defineProperty(window, 'localStorage', {value: null})")
    sign_in(phone, student.user.email).goto(room.pause_url())
    phone.context.set_offline(True)
    phone.fill("#text", "From an old phone.")
    expect(phone.locator("#open")).to_contain_text("Draft not saved")
    phone.context.set_offline(False)
    phone.click("#open .btn-primary")
    expect(phone.locator("#sent-text")).to_have_text("From an old phone.")
    vote(phone, room.choices())
    expect(phone.locator("#block")).to_contain_text("All four are right")


def test_answering_by_keyboard_alone_without_javascript(room, student, device):
    page = sign_in(device(java_script_enabled=False), student.user.email)
    page.goto(room.pause_url())
    page.focus("#text")
    page.keyboard.type("No script.")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#sent-text")).to_have_text("No script.")

    page.wait_for_load_state()
    page.focus("[name=s0]")
    for choice in room.choices().values():
        page.keyboard.press("Space" if choice == "true" else "ArrowRight")
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#block")).to_contain_text("All four are right")


@pytest.fixture
def visit(device, server):
    """Call it for a page of someone who is signed in already."""

    def open_page(person, path, **options):
        page = device(**{"phone": True} | options)
        page.context.add_cookies(
            [{"name": "margem", "value": person.client.get_cookie("margem").value, "url": server.url}]
        )
        db.session.commit()
        page.goto(path)
        return page

    return open_page


@pytest.fixture
def step(room):
    def take(name, number=1, slug="1", section=None):
        address = f"{room.url}/live/svm/{slug}/{name}" + (f"?section={section.id}" if section else "")
        assert room.instructor.send(address, {"round": number}, follow_redirects=False).status_code == 303

    return take


def test_a_phone_reaches_the_room_from_a_refused_vote_and_warns_of_unsent_text(room, student, visit, step):
    step("open")
    phone = visit(student, f"{room.url}/live")
    phone.fill("#text", "Typed and never sent.")
    expect(phone.locator("#open")).to_contain_text("Draft saved")
    phone.route("**/pulse/**", lambda route: route.abort())  # the refusal must be enough
    phone.context.set_offline(True)
    vote(phone, room.choices())
    expect(phone.locator("#block")).to_contain_text("keeps trying")
    expect(phone.locator("#unsent-bar")).to_be_visible()
    snap(phone, "hall-unsent", full_page=False)
    step("reveal"), step("open", slug="2")
    phone.context.set_offline(False)

    expect(phone.locator("h1")).to_contain_text("Pause 2")
    for shown in ("was not counted", "last pause was not sent"):
        expect(phone.locator("#live-page").get_by_text(shown)).to_be_in_viewport()
    snap(phone, "hall-caught-up", full_page=False)
    vote(phone, room.choices("2"))
    expect(phone.locator("#block").get_by_text("was received")).to_be_in_viewport()
    assert room.grade(student, "block", "2").score == 1

    phone.unroute("**/pulse/**")
    step("open", slug="3")
    expect(phone.get_by_role("heading", name="Pause 3")).to_be_in_viewport()
    expect(phone.locator("#open .prose")).to_be_in_viewport()
    phone.goto(room.pause_url())
    expect(phone.locator("#open .panel-head .chip")).to_have_text("Not sent")
    look(phone, "draft-not-sent")

    student.post(f"{room.url}/items/{room.item('open').id}/draft", {"text": "Copied from the model answer."})
    laptop = visit(room.instructor, room.cell_url(student, room.item("open")), phone=False, locale="pt-BR")
    laptop.get_by_role("link", name="Ler e aceitar").click()
    look(laptop, "drafts-to-accept")
    laptop.get_by_label("Antes do gabarito").check()
    press(laptop, "Aceitar os marcados")
    laptop.click("#grade-changes .btn-primary")
    expect(phone.locator("#sent-text")).to_have_text("Typed and never sent.")


def test_controls_act_on_what_they_showed_and_phones_say_which_vote_counts(room, visit, step):
    section, (changes, early, late) = add_section(room.owner, "A"), [room.add() for _ in range(3)]
    for person in (changes, early, late):
        db.session.get_one(Membership, (room.course.id, person.id)).section = section
    room.answer_block(early, wrong={1})
    hall, projector = f"{room.url}/live", f"{room.url}/live/svm/1?section={section.id}"
    phone, early_phone = visit(changes, hall), visit(early, hall, locale="pt-BR")
    asked = []
    phone.on("request", lambda request: request.url.endswith("/live") and asked.append(request))

    step("open", section=section)
    vote(phone, room.choices(wrong={0}))
    expect(phone.locator("#block")).to_contain_text("was received")
    assert not asked  # the pause came with the counter
    expect(early_phone.locator("#block")).to_contain_text("é aquela resposta que vale")
    snap(early_phone, "hall-answered-before")
    vote(early_phone, room.choices())
    expect(early_phone.locator("#block form")).to_contain_text("Ele não muda a sua nota")

    step("close", section=section)
    late_phone = visit(late, hall)
    expect(late_phone.locator("#block")).to_contain_text("Voting has closed")
    expect(late_phone.locator("#block .chip")).to_have_text("No vote")
    expect(phone.locator("#block")).to_contain_text("You said")
    phone.fill("#text", "Still typing")
    asked.clear()
    step("open", 2, section=section)
    for page in (phone, late_phone):
        expect(page.locator("#block")).to_contain_text("Second round")
        vote(page, room.choices())
        expect(page.locator("#block")).to_contain_text("was received")
    assert not asked  # and so did the second round
    expect(phone.locator("#text")).to_have_value("Still typing")

    laptop = visit(room.instructor, projector, phone=False)
    button = laptop.get_by_role("button", name="Close and show the votes")
    box = button.bounding_box()
    with laptop.expect_navigation(wait_until="commit"):
        button.click()
    laptop.wait_for_selector("text=round 2 counts", state="attached")
    laptop.evaluate("document.getAnimations().forEach(each => { each.currentTime = 300; each.pause() })")
    laptop.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)  # the second half of a double click
    laptop.reload()
    snap(laptop, "projector-both-rounds")
    press(laptop, "Show the key; round 2 counts")
    expect(phone.locator("#block")).to_contain_text("All four are right")

    press(laptop, "Count round 1 instead")
    press(laptop, "Save, and change these grades")
    expect(phone.locator("#block")).to_contain_text("Round 1 counts")
    expect(phone.locator("#block")).to_contain_text("3 of 4 right")
    expect(late_phone.locator("#block")).to_contain_text("you voted only in round 2")
    expect(late_phone.locator("#block .panel-head .chip")).to_have_text("Not counted")
    expect(early_phone.locator("#block")).to_contain_text("antes da aula, e é ela que vale")
    snap(late_phone, "hall-not-counted")

    step("open", slug="2", section=section)
    expect(phone.locator("h1")).to_contain_text("Pause 2")
    laptop.goto(f"{room.url}/live/pauses?section={section.id}")
    press(laptop, "End the live session")
    expect(phone.locator("#live-page")).to_contain_text("You are in")
    assert not room.grade(changes, "block", "2").can_answer


def test_no_older_draft_replaces_a_newer_one_and_ticks_survive(room, student, visit):
    def stored():
        return text_of(student.get(room.pause_url()), "#text")

    phone, held = visit(student, room.pause_url()), []
    phone.route("**/draft", lambda route: held.append(route), times=1)
    with phone.expect_request("**/draft"):
        phone.fill("#text", "Delayed")
    phone.fill("#text", "Newer")
    expect(phone.locator("#open")).to_contain_text("Draft saved")
    with phone.expect_response("**/draft"):
        held[0].continue_()
    assert stored() == "Newer"

    phone.route("**/draft", lambda route: route.abort())
    phone.fill("#text", "Old, on the phone")
    phone.check("[name=s0][value=false]"), phone.check("[name=s2][value=true]")
    laptop = visit(student, room.pause_url(), phone=False)
    laptop.fill("#text", "Newest, on the laptop")
    expect(laptop.locator("#open")).to_contain_text("Draft saved")
    phone.goto("/courses")
    phone.unroute("**/draft")
    phone.goto(room.pause_url())
    expect(phone.locator("#text")).to_have_value("Newest, on the laptop")
    expect(phone.locator(".other-draft")).to_contain_text("Old, on the phone")
    assert phone.eval_on_selector_all("#block :checked", "all => all.map(each => each.name + each.value)") == [
        "s0false",
        "s2true",
    ]
    assert stored() == "Newest, on the laptop"
    look(phone, "draft-two-versions")

    press(phone, "Use this version")
    expect(phone.locator("#text")).to_have_value("Old, on the phone")
    laptop.type("#text", "!")  # on a page that has not seen it
    expect(laptop.locator(".other-draft .typed")).to_have_text("Old, on the phone")
    assert stored() == "Old, on the phone"
    press(laptop, "Keep the one above")
    expect(laptop.locator(".earlier-drafts .typed")).to_have_text("Old, on the phone")
    assert "on the laptop" in stored()

    expect(phone.locator("#text-hint")).to_contain_text("Up to 5,000 characters")
    phone.fill("#text", "ã" * 5003)
    expect(phone.locator("#text-hint")).to_contain_text("too many: 3")
    vote(phone, room.choices())
    expect(phone.locator("#block").get_by_text("All four are right.")).to_be_in_viewport()


def test_a_queued_send_from_a_stale_phone_waits_for_a_choice_that_outlasts_the_pause(room, student, visit, step):
    step("open")
    phone = visit(student, f"{room.url}/live", locale="pt-BR")
    phone.fill("#text", "A margem é larga.")
    expect(phone.locator("#open")).to_contain_text("Rascunho salvo")
    phone.context.set_offline(True)
    phone.dblclick("#open .btn-primary")
    laptop = visit(student, room.pause_url(), phone=False)
    laptop.fill("#text", "A margem é larga, e só os vetores de suporte a definem.")
    expect(laptop.locator("#open")).to_contain_text("Draft saved")
    phone.context.set_offline(False)

    expect(phone.locator(".held-drafts .typed")).to_have_count(2)
    expect(phone.locator(".held-drafts .notice")).to_be_in_viewport()
    assert room.grade(student, "open").used == 0
    look(phone, "draft-choice")
    step("reveal")
    expect(phone.locator("#text")).to_be_hidden()
    snap(phone, "draft-choice-closed")
    expect(phone.locator(".held-drafts button")).to_have_count(1)
    phone.click(".held-drafts button")
    expect(phone.locator("#sent-text")).to_have_text("A margem é larga.")
    assert room.grade(student, "open").status == "pending"


def test_two_tabs_without_a_network_keep_both_texts(room, student, visit):
    first = visit(student, room.pause_url())
    second = first.context.new_page()
    second.goto(room.pause_url())
    first.context.set_offline(True)
    for tab, text in ((first, "In the first tab"), (second, "In the second tab")):
        tab.fill("#text", text)
        expect(tab.locator("#open")).to_contain_text("kept on this device")
    second.close()
    first.goto("about:blank")
    first.context.set_offline(False)

    first.goto(room.pause_url())
    expect(first.locator(".other-draft .typed")).to_have_count(1)
    shown = {first.input_value("#text"), first.inner_text(".other-draft .typed")}
    assert shown == {"In the first tab", "In the second tab"}


def test_seven_tabs_leave_a_connection_for_the_vote(room, student, visit, step):
    first = visit(student, f"{room.url}/live")
    for _ in range(6):
        (last := first.context.new_page()).goto(f"{room.url}/live", timeout=12_000)  # sooner than a wait ends
    step("open")
    expect(last.locator("h1")).to_contain_text("Pause 1")
    vote(first, room.choices())  # it polls
    expect(first.locator("#block")).to_contain_text("was received")


def test_the_explorer_keeps_picture_and_settings_together_and_the_summary_fits(room, student, visit):
    page = visit(student, f"{room.url}/lessons/svm/explorer?kernel=linear&C=0.01")
    expect(page.locator("#result")).to_contain_text("293")
    page.context.set_offline(True)
    page.check("[name=C][value='1']")
    expect(page.get_by_text("The picture for these settings")).to_be_in_viewport()
    expect(page.locator("#result img")).to_be_hidden()
    snap(page, "explorer-offline", full_page=False)
    page.context.set_offline(False)
    expect(page.locator("#result")).to_contain_text("157")
    expect(page.locator("[name=C][value='1']")).to_be_focused()
    page.wait_for_function("() => document.querySelector('#result img').naturalWidth > 0")
    for together in ("#result img", "[name=C][value='1']"):
        expect(page.locator(together)).to_be_in_viewport(ratio=1)
    snap(page, "explorer-in-view", full_page=False)
    look(page, "explorer")

    page.goto(f"{room.url}/lessons/svm/summary")
    assert page.locator("table").bounding_box()["width"] < PHONE["width"]
    expect(page.locator("td", has_text="Cross-entropy").get_by_text("Logistic regression")).to_be_visible()
    look(page, "summary")


def test_a_waiting_phone_is_sent_only_what_its_section_may_see(app, room, server, step):
    here, there = add_section(room.owner, "A"), add_section(room.owner, "B")
    people = fresh, drafting, elsewhere, dropped = [room.add() for _ in range(4)]
    for person in people:
        place = db.session.get_one(Membership, (room.course.id, person.id))
        place.section, place.dropped_at = (
            there if person is elsewhere else here,
            utcnow() if person is dropped else None,
        )
    tickets = [soup(person.get(f"{room.url}/live")).select_one("[data-ticket]")["data-ticket"] for person in people]
    tickets += ["", "ç.ç.ç", tickets[0].replace(str(fresh.id), str(elsewhere.id), 1)]
    drafting.post(f"{room.url}/items/{room.item('open').id}/draft", {"text": "Meu rascunho"})
    pulse = f"{server.url}/pulse/{room.course.live_token}"

    def told(change):
        after = room.course.live_version
        with ThreadPoolExecutor(len(tickets)) as pool:
            waiting = [
                pool.submit(requests.get, pulse, {"after": after, "ticket": each}, timeout=60) for each in tickets
            ]
            change()
            replies = [each.result().text.partition("\n") for each in waiting]
        assert {int(version) for version, _, _ in replies} == {after + 1}
        return [page for _, _, page in replies]

    pages = told(lambda: step("open", section=here))
    assert ['name="s0"' in page for page in pages] == [True, True, False, False, False, False, False]
    assert ["<textarea" in page for page in pages[:2]] == [True, False] and not any(pages[3:])
    assert not any(secret in page for page in pages for secret in ("Meu rascunho", fresh.user.name, "explanation"))
    step("close", section=here), step("open", section=there), step("reveal", section=here)
    assert not any(told(lambda: step("reveal", section=there)))
    assert requests.get(f"{server.url}/pulse/unknown?after=0", timeout=60).status_code == 404
