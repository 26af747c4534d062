from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.domain.content.snapshots import question_of
from app.domain.courses.items.models import Adjustment
from app.domain.work.answers.models import Answer, Mark
from grading.questions.open import MAX_CHARACTERS
from tests.support.coursework import stored_answers
from tests.support.school import Person, soup, text_of

HOUR = timedelta(hours=1)


def stored(model):
    return db.session.scalars(sa.select(model)).all()


def without_tokens(page):
    main = soup(page).main
    for field in main.select("[name=csrf_token]"):
        field.decompose()
    for panel in main.select("section[data-state]"):  # a digest of what the panel shows
        del panel["data-state"]
    return main


@pytest.mark.parametrize("slug", "12345")
def test_a_block_scores_only_with_all_four_right(room, slug):
    right, nearly = room.add(), room.add()

    assert "All four are right" in text_of(room.answer_block(right, slug))
    page = room.answer_block(nearly, slug, wrong={2})

    assert "3 of 4 right" in text_of(page)
    assert len(soup(page).select("#block .explanation")) == 4
    assert soup(page).select("math")
    assert [room.grade(person, "block", slug).score for person in (right, nearly)] == [1, 0]


def test_an_incomplete_block_comes_back_and_costs_nothing(room, student):
    page = student.submit(student.get(room.pause_url()), "#block form", {"s0": "false", "s1": "true"})

    assert page.status_code == 422
    assert [field["value"] for field in soup(page).select("#block [checked]")] == ["false", "true"]
    assert not stored_answers("block")


def test_a_retry_counts_once_and_another_tab_cannot_change_the_answer(room, student):
    room.item("block", attempts=3, closes_at=utcnow() + HOUR)
    page = student.get(room.pause_url())
    for _ in range(2):
        assert student.submit(page, "#block form", room.choices(wrong={0})).status_code == 200
        assert student.submit(page, "#open form", {"text": "Objetivos diferentes."}).status_code == 200

    assert "already answered" in text_of(student.submit(page, "#block form", room.choices()))
    assert (len(stored_answers("block")), len(stored_answers("open"))) == (1, 1)


def test_simultaneous_taps_count_once(app, room, student):
    form = soup(student.get(room.pause_url())).select_one("#block form")
    data = {field["name"]: field["value"] for field in form.select("[type=hidden]")} | room.choices()
    tabs = [Person(app, student.user) for _ in range(6)]
    requests = [(tab.client, data | {"csrf_token": tab.token()}) for tab in tabs]

    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda sent: sent[0].post(form["action"], data=sent[1]).status_code, requests))

    assert replies == [303] * 6
    assert len(stored_answers("block")) == 1


@pytest.mark.parametrize(
    "rule",
    [{"closes_at": utcnow() + 9 * HOUR}, {"hold_key": True}, {"live": True, "round": 1, "voting": True}],
)
def test_before_release_a_right_and_a_wrong_answer_look_alike(room, rule):
    room.item("block", attempts=2, **rule)
    right, wrong = room.add(name="Same"), room.add(name="Same")
    pages = [without_tokens(room.answer_block(right)), without_tokens(room.answer_block(wrong, wrong={0, 3}))]
    for page in pages:
        for own in page.select("#block .statement .chip"):  # their own choices
            own.decompose()

    assert str(pages[0]) == str(pages[1])
    assert not pages[0].select("#block .explanation")
    assert str(without_tokens(right.get(room.url))) == str(without_tokens(wrong.get(room.url)))
    assert right.get(f"{room.url}/items/{room.item('block').id}/practice").status_code == 409


def test_the_key_waits_for_the_last_extension(room, student):
    item = room.item("block", closes_at=utcnow() + HOUR)
    room.answer_block(student)
    slower = room.add()
    db.session.add(Adjustment(item_id=item.id, user_id=slower.id, extra_days=1))

    room.item("block", closes_at=utcnow() - HOUR)
    assert "come later" in text_of(student.get(room.pause_url()))
    assert "was received" in text_of(room.answer_block(slower))

    room.item("block", closes_at=utcnow() - 26 * HOUR)
    assert "All four are right" in text_of(student.get(room.pause_url()))


def test_a_stale_tab_cannot_answer_after_the_key_is_out_but_keeps_its_text(room, student):
    page = student.get(room.pause_url())
    for kind in ("block", "open"):
        room.instructor.post(f"{room.url}/rules/items/{room.item(kind).id}/release")

    assert "has closed" in text_of(student.submit(page, "#block form", room.choices()))
    student.submit(page, "#open form", {"text": "Quase a tempo"})

    assert not stored_answers("block") and not stored_answers("open")
    assert "Quase a tempo" in text_of(student.get(room.pause_url()))
    assert room.grade(student, "block").score == 0


def test_an_item_that_has_not_opened_shows_nothing_and_takes_nothing(room, student):
    page = student.get(room.pause_url())
    room.item("block", opens_at=utcnow() + HOUR)

    assert not soup(student.get(room.pause_url())).select("#block .statement")
    assert "not opened yet" in text_of(student.submit(page, "#block form", room.choices()))


def test_self_study_allows_its_attempts_and_no_more(room, student):
    room.item("block", attempts=2)
    page = room.answer_block(student, wrong={1})
    assert "Try again" in text_of(page)
    assert not soup(page).select("#block .explanation")

    student.submit(page, "#block form", room.choices(wrong={2}))
    forged = student.submit(page, "#block form", room.choices() | {"attempt": "3"})

    assert "no attempts left" in text_of(forged)
    assert room.grade(student, "block").score == 0


def test_a_drawn_block_is_stable_scored_by_its_own_wordings_and_has_no_tell(room):
    room.course.draw_blocks = True
    item, skeletons, keys = room.item("block"), set(), set()
    for _ in range(12):
        student = room.add()
        page = student.get(room.pause_url())
        assert text_of(page, "#block") == text_of(student.get(room.pause_url()), "#block")
        block = without_tokens(page).select_one("#block")
        for legend in block.select("legend"):
            legend.clear()
        skeletons.add(str(block))

        student.submit(page, "#block form", {f"s{index}": "true" for index in range(4)})
        answer = db.session.scalars(sa.select(Answer).filter_by(user_id=student.id)).one()
        key = tuple(verdict.key for verdict in question_of(item.snapshot_id).judge(answer.response, {}))
        assert room.grade(student, "block").score == all(key)
        shown = [legend.get_text() for legend in soup(page).select("#block legend")]
        assert [line.get_text() for line in soup(student.get(room.pause_url())).select(".statement > p")] == shown
        keys.add(key)

    assert len(skeletons) == 1
    assert len(keys) > 2


def test_a_form_from_before_the_draw_was_turned_on_is_shown_again(room, student):
    page = student.get(room.pause_url())
    room.course.draw_blocks = True
    assert "was changed" in text_of(student.submit(page, "#block form", room.choices()))
    assert not stored_answers("block")


def test_practice_changes_no_grade(room, student):
    room.answer_block(student, wrong={0})
    page = student.get(f"{room.url}/items/{room.item('block').id}/practice")

    assert len(soup(student.submit(page, "main form", room.choices())).select(".explanation")) == 4
    assert (len(stored_answers("block")), room.grade(student, "block").score) == (1, 0)


def test_an_open_answer_is_pending_until_marked_and_stays_text(room, student):
    page = room.answer_question(student, "<script>alert(1)</script>\r\nξ\0")

    assert not soup(page).select("main script:not([src^='/assets/'])")
    assert stored_answers("open")[0].text == "<script>alert(1)</script>\nξ"
    assert (room.grade(student, "open").status, room.transcript(student).total) == ("pending", None)

    db.session.add(Mark(answer_id=stored_answers("open")[0].id, criteria=["a", "c"], comment="Falta o papel de α."))
    shown = text_of(student.get(room.pause_url()), "#open")
    assert all(part in shown for part in ("67%", "Falta o papel de α.", "Model answer"))


def test_marks_and_model_answer_wait_for_the_release(room, student):
    room.item("open", hold_key=True)
    room.answer_question(student, "Resposta")
    db.session.add(Mark(answer_id=stored_answers("open")[0].id, criteria=["a"], comment="Segredo"))
    shown = text_of(student.get(room.pause_url()), "#open")
    assert not any(part in shown for part in ("33%", "Segredo", "Model answer"))


def test_an_answer_that_is_too_long_is_kept_as_a_draft(room, student):
    text = "a" * (MAX_CHARACTERS + 1)
    assert "Shorten" in text_of(room.answer_question(student, text))
    assert text in text_of(student.get(room.pause_url()))


def test_typing_is_handed_back_when_the_session_or_the_token_has_expired(app, room, student):
    page = student.get(room.pause_url())
    expired_token = student.submit(page, "#open form", {"text": "Meu texto", "csrf_token": "old"})
    student.post("/logout")
    signed_out = student.submit(page, "#open form", {"text": "Meu texto"})

    assert (expired_token.status_code, signed_out.status_code) == (400, 401)
    assert "Meu texto" in text_of(expired_token) and "Meu texto" in text_of(signed_out)


def test_staff_preview_leaves_nothing(room):
    room.item("block", live=True)
    assert "3 of 4 right" in text_of(room.answer_block(room.instructor, wrong={1}))
    assert "Model answer" in text_of(room.answer_question(room.instructor, "Teste"))
    assert not stored_answers("block") and not stored_answers("open")


def test_a_late_revision_keeps_the_credit_for_taking_part(room, student):
    room.course.participation_credit = True
    room.item("open", attempts=2)
    room.answer_question(student, "A tempo")
    room.item("open", closes_at=utcnow(), late_days=1 / 24, late_penalty=0.5)
    room.answer_question(student, "Atrasada")
    assert (room.grade(student, "open").used, room.grade(student, "open").score) == (2, 1)
