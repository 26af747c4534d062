"""The Practice page: which questions it has, in what order, and that it leaves no trace."""

from datetime import timedelta

from app.core.database import db, utcnow
from app.domain.content.snapshots import question_of
from app.domain.courses.items.models import Adjustment
from app.domain.courses.members.models import Role
from app.domain.courses.rules.in_effect import rules_in_effect
from app.domain.work.answers.answering import variant_for
from app.domain.work.answers.models import Mark
from tests.support.coursework import stored_answers, vote, write
from tests.support.school import soup, text_of
from tests.support.timed_exams import TimedExam


def release(room, kind, slug="1", **rules):
    return room.item(kind, slug, released_at=utcnow(), **rules)


def walk(room, person, query=""):
    """Skip through the queue, and return each question's anchor, pause and outcome."""
    page = person.get(f"{room.url}/practice{query}")
    found = []
    while panel := soup(page).select_one("section.panel:has(form)"):
        chip = panel.select_one(".chip")
        found.append((panel["id"], panel.select_one("p a").text.split()[-1], chip and chip.text))
        if not (skip := panel.select_one("form a")):
            break
        page = person.get(skip["href"])
    return found


def test_mistakes_come_first_and_a_hidden_score_moves_nothing(room, student):
    assert "Nothing to practise yet" in text_of(student.get(f"{room.url}/practice"))
    vote(room.item("block", "1"), student)
    vote(room.item("block", "2", attempts=2), student, wrong=[0])
    vote(room.item("block", "2"), student, attempt=2)
    vote(room.item("block", "3", hold_key=True), student, wrong=[0])
    vote(room.item("block", "5"), student, wrong=[1])
    release(room, "open")
    db.session.add(Adjustment(item_id=room.item("block", "5").id, user_id=student.id, override=1))
    db.session.commit()
    assert walk(room, student) == [
        ("block", "5", "You got it wrong before"),
        ("block", "2", "Took more than one try"),
        ("open", "1", "You did not answer it"),
        ("block", "1", None),
        ("numeric-width", "2", None),
    ]


def test_a_key_that_is_out_for_others_stays_hidden(room):
    first, second = room.section("A"), room.section("B")
    early, late = room.add(section=first), room.add(section=second)
    item = room.item("block", hold_key=True)
    item.rules_of_section(first.id).released_at = utcnow()
    closed = room.item("open", closes_at=utcnow() - timedelta(hours=1))
    db.session.add(Adjustment(item_id=closed.id, user_id=late.id, extra_days=2))
    db.session.commit()
    assert ("block", "1", "You did not answer it") in walk(room, early)
    assert walk(room, late) == []
    for hidden in (item, closed):
        address = f"{room.url}/items/{hidden.id}/practice"
        assert late.get(address).status_code == late.post(address, room.choices() | {"text": "?"}).status_code == 409
    assert len(walk(room, room.add(Role.ASSISTANT))) == 13


def test_an_exam_takes_its_lesson_out_of_practice_until_it_is_over(room, student):
    release(room, "block", "2")
    ungraded = soup(student.get(room.pause_url("2"))).select_one("#practice a")["href"]
    exam = TimedExam(room, "block/1/")
    page = text_of(student.get(f"{room.url}/practice"))
    assert "An exam is under way" in page and "Nothing to practise" in page
    assert student.get(ungraded).status_code == 409
    assert soup(student.get(f"{room.url}/lessons")).select_one("#exams a")["href"] == exam.url
    exam.release()
    assert [anchor for anchor, *_ in walk(room, student)] == ["block", "numeric-width"]


def test_each_try_is_drawn_afresh_and_judged_by_the_corrected_key(room, student):
    block = question_of(room.item("block").snapshot_id)
    flipped = block.statements[0]
    item = release(room, "block", corrections={flipped.fingerprint: not flipped.key})
    pages = [student.get(f"{room.url}/practice") for _ in range(6)]
    assert len({text_of(page, "#block form") for page in pages}) > 1
    variant = block.draw(soup(pages[0]).select_one("[name=draw]")["value"].encode())
    page = student.submit(pages[0], "#block form", block.simulate_form(variant, lambda part: part != flipped))
    assert "All four are right" in text_of(page) and "That was the last one" in text_of(page)
    assert stored_answers("block") == [] and room.grade(student, "block").score == 0

    item.corrections = {statement.fingerprint: None for statement in block.statements}
    assert walk(room, student) == []


def test_an_open_question_shows_its_model_answer_and_the_course_rubric(room, student):
    item = room.item("open")
    first, *_rest = question_of(item.snapshot_id).rubric
    answer = write(item, student, "A margem.")
    db.session.flush()
    db.session.add(Mark(answer_id=answer.id, criteria=[first.id], marker_id=room.instructor.id))
    release(room, "open", corrections={first.id: {"points": 7}})
    page = student.get(f"{room.url}/practice")
    assert "You got it wrong before" in text_of(page) and "Model answer" not in text_of(page)
    page = student.submit(page, "#open form", {"text": "<b>Outra</b>"})
    assert all(text in text_of(page) for text in ("<b>Outra</b>", "7 pt", "Model answer"))
    assert len(stored_answers("open")) == 1


def test_statements_are_numbered_by_their_place_in_a_drawn_copy_and_alike_on_the_staffs_pages(room, student):
    room.course.draw_blocks = True
    item = room.item("block", attempts=1)
    block = question_of(item.snapshot_id)

    def numbers(page, selector):
        return {int(line.strong.text[0]): line.get_text()[3:].strip()[:12] for line in soup(page).select(selector)}

    asked = student.get(room.pause_url())
    variant = variant_for(block, rules_in_effect(item), student.id, 1)
    assert list(numbers(asked, "#block legend")) == [1, 2, 3, 4]
    key = student.submit(asked, "#block form", block.simulate_form(variant, lambda part: False))
    assert numbers(key, "#block .statement > p:first-child") == numbers(asked, "#block legend")
    assert text_of(key).count("opposite of the lecture's wording") == sum(wording.mirrored for wording in variant)

    release(room, "block")
    projected = numbers(room.instructor.get(f"{room.url}/live/svm/1"), "#screens li .split > :first-child")
    assert list(projected) == [1, 2, 3, 4]
    for path, selector in (("dashboard", ".wording"), (f"items/{item.id}/regrade", "#key legend")):
        assert numbers(room.instructor.get(f"{room.url}/{path}"), selector) == projected
