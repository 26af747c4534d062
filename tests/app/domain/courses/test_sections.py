"""Sections, and students who change section, drop the course and come back."""

import re
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.domain.content.snapshots import lessons
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import Adjustment
from app.domain.courses.members.directory import directory
from app.domain.courses.members.models import Course, Membership
from app.domain.courses.members.sections import section_sizes
from app.domain.courses.rules.grades import Status
from app.domain.courses.rules.in_effect import rules_in_effect
from app.domain.courses.rules.moving import move_students
from app.domain.courses.setup.lessons import add_lesson
from app.domain.grades.gradebook.book import gradebook
from app.features.live.steps import LivePause
from tests.support.coursework import vote
from tests.support.school import PASSWORD, Person, soup, text_of

DAY = timedelta(days=1)


@pytest.fixture
def monday(room):
    return room.section("Segunda")


@pytest.fixture
def wednesday(room):
    return room.section("Quarta")


@pytest.fixture
def ana(room, monday):
    return room.add(section=monday, name="Ana")


@pytest.fixture
def rui(room, wednesday):
    return room.add(section=wednesday, name="Rui")


def typed(room, days):
    return f"{(utcnow() + days * DAY).astimezone(room.course.zone):%Y-%m-%dT%H:%M}"


def set_dates(room, section=None, **days):
    """Of the lesson's pauses, in the table."""
    fields = {f"{name}-{room.item('open').id}": typed(room, value) for name, value in days.items()}
    return room.instructor.edit(f"{room.url}/rules/dates" + (f"?section={section.id}" if section else ""), fields)


def step(room, name, section, **data):
    return room.instructor.send(f"{room.url}/live/svm/1/{name}?section={section.id}", data)


def move(room, student, to):
    return room.instructor.fill(room.instructor.get(f"{room.url}/people/{student.id}"), {"to": to}, "#enrolment")


def seen(room, student):
    grade = room.grade(student, "block")
    return grade.as_student_sees_it().score, grade.key_is_visible


def rules_row(room, item):
    page = soup(room.instructor.get(f"{room.url}/rules"))
    return " ".join(page.select_one(f"#item-{item.id}").find_parent("li").get_text(" ").split())


def hold_pause(room, section):
    for name in ("open", "close", "reveal"):
        projector = step(room, name, section)
    return projector


def test_someone_in_no_section_has_the_earliest_deadline_and_the_last_key(room, monday, wednesday, rui, clock):
    room.course.keys_by_section = True
    set_dates(room, monday, opens_at=-1, closes_at=1)
    set_dates(room, wednesday, opens_at=2, closes_at=3)
    stray = room.add()
    assert room.grade(rui, "block").status is Status.UPCOMING and room.grade(stray, "block").can_answer

    clock.shift(2.5 * DAY)
    assert room.grade(stray, "block").score == 0 and not room.grade(stray, "block").key_is_visible
    stray.submit(stray.get(room.url), "#own-section", {"section": wednesday.id})
    assert room.grade(stray, "block").can_answer


def test_someone_in_no_section_misses_the_pauses_held_by_section(room, monday, wednesday):
    stray = room.add()
    hold_pause(room, monday)
    room.instructor.post(f"{room.rules_url(room.item('block'))}/release")
    assert room.grade(stray, "block").score == 0

    for place, score in ((wednesday.id, None), ("none", 0), (monday.id, 0), (wednesday.id, 0), ("none", 0)):
        move(room, stray, place)
        assert room.grade(stray, "block").score == score, place


def test_a_late_penalty_survives_every_move(room, monday, wednesday, ana, clock):
    item = room.item("block", closes_at=utcnow() + DAY, late_days=2, late_penalty=0.2)
    item.rules_of_section(wednesday.id).closes_at = utcnow() + 4 * DAY
    stray = room.add()
    clock.shift(2 * DAY)
    for student in (ana, stray):
        room.answer_block(student)
        for place in (wednesday.id, "none", wednesday.id, monday.id):
            move(room, student, place)
            assert room.grade(student, "block").score == 0.8, place


@pytest.mark.parametrize("live", [False, True])
def test_moving_there_and_back_changes_nothing(room, monday, wednesday, live, clock):
    """For each pair of places, with work and without, before, between and after the sections' times."""
    item = room.item("block", live=live)
    if not live:
        room.item("block", closes_at=utcnow() + DAY, late_days=1, late_penalty=0.2)
        item.rules_of_section(wednesday.id).closes_at = utcnow() + 3 * DAY
    places = (monday, wednesday, None)
    students = [room.add(section=place) for place in places * 2]
    members = [db.session.get(Membership, (room.course.id, student.id)) for student in students]
    homes = {member: member.section for member in members}

    def grades():
        db.session.commit()
        book = gradebook(room.course, [item])
        own = (book[student.id].grades[item.id] for student in students)
        return [(grade.status, grade.score, grade.can_answer, grade.rules.closes_at) for grade in own]

    for stage, section in enumerate((None, monday, None, wednesday)):
        if live and section:
            LivePause([item], section).open_round(room.owner, 1)
        for student in students[:3]:
            if room.grade(student, "block").can_answer and stage:
                vote(item, student, live_round=int(live), attempt=stage)
        if live and section:
            LivePause([item], section).reveal(room.owner, 1)
        before = grades()
        for place in places:
            move_students(room.owner, dict.fromkeys(members, place))
            db.session.commit()
            move_students(room.owner, homes)
            assert grades() == before, (stage, place and place.name)
        clock.shift(1.2 * DAY)


def test_a_move_gives_no_new_chance_to_someone_who_could_read_the_key(room, monday, wednesday, ana, clock):
    room.course.keys_by_section = True
    set_dates(room, monday, closes_at=1)
    set_dates(room, wednesday, closes_at=3)
    clock.shift(2 * DAY)
    move(room, ana, wednesday.id)
    assert seen(room, ana) == (0, True) and not room.grade(ana, "block").can_answer


def test_a_missed_pause_stays_missed_unless_the_new_section_holds_it(room, monday, wednesday, ana):
    hold_pause(room, monday)
    move(room, ana, wednesday.id)
    assert room.grade(ana, "block").status is Status.UPCOMING
    room.instructor.post(f"{room.rules_url(room.item('block'))}/release")
    assert room.grade(ana, "block").score == 0


def test_the_key_waits_for_a_section_with_no_students_and_rules_says_so(room, monday, wednesday, ana):
    item = room.item("block")
    assert "after these sections have had the pause: Quarta" in text_of(hold_pause(room, monday))
    assert not room.grade(ana, "block").key_is_visible
    assert "Scan the code" in text_of(room.instructor.get(f"{room.url}/live/svm/1?section={wednesday.id}"))
    assert "The key waits for these sections: Quarta." in rules_row(room, item)

    hold_pause(room, wednesday)
    assert room.grade(ana, "block").key_is_visible
    row = rules_row(room, item)
    assert "Quarta: Held" in row and "The key is out" in row and "Not held" not in row


def test_homework_that_is_run_by_section_waits_for_the_last_lecture(room, monday, wednesday, ana, clock):
    room.item("block", closes_at=utcnow() + DAY)
    hold_pause(room, monday)
    clock.shift(2 * DAY)
    assert not room.grade(ana, "block").key_is_visible
    hold_pause(room, wednesday)
    assert room.grade(ana, "block").key_is_visible


@pytest.mark.parametrize(
    ("rules", "extra_days", "reason"),
    [
        ({"hold_key": True}, 0, "until an instructor releases it"),
        ({"hold_key": True, "released_at": datetime(2099, 3, 1, 15, tzinfo=UTC)}, 0, "on Sun, 1 Mar 2099"),
        ({}, 5, "waits for a student's extension"),
    ],
)
def test_rules_says_why_the_key_of_a_closed_item_is_held(room, student, rules, extra_days, reason):
    item = room.item("block", closes_at=utcnow() - DAY, **rules)
    db.session.add(Adjustment(item_id=item.id, user_id=student.id, extra_days=extra_days))
    assert reason in rules_row(room, item)


def test_a_rename_from_a_stale_page_is_refused(room, monday):
    first, second = (room.instructor.get(f"{room.url}/people/sections") for _tab in range(2))
    form = f"form[action$='/{monday.id}']"
    room.instructor.fill(first, {"name": "T1"}, form)
    assert "renamed to “T1”" in text_of(room.instructor.fill(second, {"name": "T2"}, form))


def test_the_key_waits_for_the_last_deadline_unless_staff_say_otherwise(room, monday, wednesday, ana, rui, clock):
    room.item("block", closes_at=utcnow() + DAY, late_days=0.5, late_penalty=0.5)
    room.instructor.edit(
        f"{room.url}/rules/dates?section={wednesday.id}", {f"closes_at-{room.item('open').id}": typed(room, 3)}
    )
    room.answer_block(ana)
    clock.shift(3.25 * DAY)
    assert seen(room, ana) == (None, False) and not room.grade(ana, "block").can_answer
    room.answer_block(rui)
    assert room.grade(rui, "block").score == 0.5  # late work is taken for as long in every section

    room.instructor.post(f"{room.url}/people/sections/keys", {"keys": "own"})
    assert seen(room, ana) == (1, True) and seen(room, rui) == (None, False)
    room.instructor.post(f"{room.url}/people/sections/keys", {"keys": "last"})
    assert seen(room, ana) == (1, True)
    clock.shift(DAY)
    assert seen(room, rui) == (0.5, True)


def test_each_section_has_its_own_live_pause(room, monday, wednesday, ana, rui):
    assert "Who is in the room?" in text_of(room.instructor.get(f"{room.url}/live/pauses"))
    step(room, "open", monday)
    assert soup(ana.get(f"{room.url}/live")).select("#block form") and "You are in" in text_of(
        rui.get(f"{room.url}/live")
    )
    assert not room.grade(rui, "block").can_answer
    room.answer_block(ana)
    projector = step(room, "close", monday)
    assert text_of(projector, "#headcount").startswith("1 of 1") and "End it for this section" in text_of(projector)
    assert "after these sections have had the pause: Quarta" in text_of(step(room, "reveal", monday))
    assert seen(room, ana) == (None, False) and not room.grade(ana, "open").can_answer

    step(room, "open", wednesday)
    room.answer_block(rui, wrong=[0])
    step(room, "open", wednesday, round=2)
    assert not room.grade(ana, "block").can_answer
    room.answer_block(rui)
    step(room, "reveal", wednesday, round=2)
    assert seen(room, ana) == seen(room, rui) == (1, True)


def test_one_section_can_be_given_the_key_and_one_that_never_had_the_pause_loses_nothing(room, monday, ana, rui):
    step(room, "open", monday)
    room.answer_block(ana)
    step(room, "reveal", monday, without_waiting="")
    assert seen(room, ana) == (1, True) and seen(room, rui) == (None, False)
    room.instructor.post(f"{room.rules_url(room.item('block'))}/release")
    assert room.grade(rui, "block").status is Status.NOT_HELD


def test_changing_section_changes_no_grade_and_takes_no_chance_away(room, monday, wednesday, ana, rui, clock):
    set_dates(room, monday, closes_at=1)
    set_dates(room, wednesday, closes_at=3)
    clock.shift(2 * DAY)
    room.answer_block(rui)
    assert "10 items keep the earlier section's rules" in text_of(move(room, rui, monday.id))
    assert room.grade(rui, "block").score == 1 and room.grade(rui, "block", "2").can_answer
    move(room, ana, wednesday.id)
    assert room.grade(ana, "block").can_answer
    move(room, ana, monday.id)
    move(room, ana, wednesday.id)
    assert room.grade(ana, "block").can_answer
    assert "cannot be deleted" in text_of(room.instructor.post(f"{room.url}/people/sections/{wednesday.id}/deletion"))


def test_a_move_from_a_stale_page_is_refused(room, monday, wednesday, ana):
    page = room.instructor.get(f"{room.url}/people/{ana.id}")
    move(room, ana, "dropped")
    assert "was moved while you had this open" in text_of(
        room.instructor.fill(page, {"to": wednesday.id}, "#enrolment")
    )


def test_a_student_drops_the_course_and_comes_back_with_their_work(room, student):
    room.answer_block(student)
    room.answer_question(student, "Resposta")
    form = student.get(room.pause_url("2"))
    move(room, student, "dropped")
    assert (
        gradebook(room.course) == {}
        and student.user.name not in room.instructor.get(f"{room.url}/exports/grades.csv").text
    )
    assert "Mark 1" not in text_of(room.instructor.get(f"{room.url}/marking"))
    assert "You have left this course" in text_of(student.get(room.url))
    assert "You have left this course" in text_of(student.submit(form, "#block form", room.choices("2")))
    assert room.upload(student, "hinge", "def fit_hinge(X, y, C): pass").status_code == 422
    move(room, student, "none")
    assert gradebook(room.course)[student.id].total == 10 and room.grade(student, "block", "2").can_answer


def test_a_key_waits_for_no_extension_of_a_student_who_has_left(room, student, clock):
    other, item = room.add(), room.item("block", closes_at=utcnow() + DAY)
    room.answer_block(other)
    room.instructor.send(room.cell_url(student, item), {"extra_days": "30", "extra_attempts": "0", "reason": "Licença"})
    clock.shift(2 * DAY)
    move(room, student, "dropped")
    assert seen(room, other) == (1, True)
    move(room, student, "none")
    assert seen(room, other) == (1, True) and room.grade(student, "block").can_answer


def test_a_student_who_joins_by_the_code_says_their_section_once(app, room, monday, wednesday):
    student = room.add()
    student.submit(student.get(room.url), "#own-section", {"section": monday.id})
    assert "Ask your instructor" in text_of(student.post(f"{room.url}/people/own-section", {"section": wednesday.id}))
    details = {"name": "Bia", "email": "bia@example.org", "password": PASSWORD}
    Person(app).post(f"/join?code={room.course.join_code}&live=1&section={wednesday.id}", details)
    assert section_sizes(room.course) == {monday.id: 1, wednesday.id: 1}


def test_a_class_list_makes_sections_and_moves_drops_and_brings_back(room):
    def imported(*rows):
        preview = room.instructor.post(
            f"{room.url}/class-list", {"text": "\n".join(["Nome;Matrícula;Turma;Situação", *rows])}
        )
        room.instructor.fill(preview, selector="#import")
        return {
            each.user.name: (each.member.section.name, bool(each.member.dropped_at))
            for each in directory(room.course)
            if not each.member.is_staff
        }

    assert imported("Ana;01;T1;ATIVO", "Rui;02;T2;ATIVO") == {"Ana": ("T1", False), "Rui": ("T2", False)}
    assert imported("Ana;01;t2;ATIVO", "Rui;02;T2;TRANCADO") == {"Ana": ("T2", False), "Rui": ("T2", True)}
    assert imported("Rui;02;T3;ATIVO") == {"Ana": ("T2", False), "Rui": ("T3", False)}


def test_staff_pages_narrow_to_a_section_and_their_links_keep_it(room, monday, ana, rui):
    for student in (ana, rui):
        room.answer_block(student, wrong=[0])
        room.answer_question(student, f"Texto {student.id}")
    narrowed = f"?section={monday.id}"
    for page in ("dashboard", "grades", "people", "exports/grades.csv", "exports/canvas.csv"):
        text = room.instructor.get(f"{room.url}/{page}{narrowed}").text
        assert "Ana" in text and "Rui" not in text, page
    marking = room.instructor.get(
        soup(room.instructor.get(f"{room.url}/grades{narrowed}")).find("a", string="Marking")["href"]
    )
    answer = room.instructor.get(soup(marking).find("a", string=re.compile(r"^\s*Mark 1\s*$"))["href"])
    assert f"Texto {ana.id}" in text_of(answer)
    room.instructor.fill(answer, selector="main form:has([name=criteria])")
    assert [room.grade(each, "open").status for each in (ana, rui)] == [Status.GRADED, Status.PENDING]


def test_the_table_fills_a_term_refuses_a_contradiction_and_is_copied(room, wednesday):
    for week in (2, 3):
        add_lesson(room.course, lessons()["svm"].model_copy(update={"id": f"week-{week}"}))
    url, first = f"{room.url}/rules/dates", room.item("open").id
    filled = room.instructor.edit(
        url, {f"opens_at-{first}": "2100-03-01T10:00", f"closes_at-{first}": "2100-03-07T23:59", "fill": ""}
    )
    assert room.item("open").rules.opens_at is None
    stale = room.instructor.get(url)
    room.instructor.fill(filled)
    assert room.instructor.fill(stale, {f"opens_at-{first}": "2100-01-01T10:00"}).status_code == 409
    room.instructor.fill(room.instructor.edit(f"{url}?section={wednesday.id}", {"days": "2", "fill": ""}))
    refused = room.instructor.edit(f"{url}?section={wednesday.id}", {f"closes_at-{first}": "2100-03-02T10:00"})
    assert "The deadline must come after the opening" in text_of(refused)

    room.instructor.post(f"{room.url}/settings/copy", {"name": "Cópia", "days": "7"})
    copy = db.session.scalars(sa.select(Course).filter_by(name="Cópia")).one()
    for course, day in ((room.course, 23), (copy, 30)):
        last = course_items(course, "week-3")[9]
        closes_at = rules_in_effect(last, section_id=course.sections[0].id).closes_at
        assert f"{closes_at.astimezone(course.zone):%m-%d %H:%M}" == f"03-{day} 23:59"
