from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.domain.courses.items.listing import course_items
from app.domain.courses.members.models import Course
from app.domain.courses.rules.changing import set_section_dates
from app.domain.courses.rules.in_effect import days_later, rules_in_effect
from tests.support.school import soup, text_of

USUAL = {"weight": "1", "attempts": "1", "release": "automatic"}
DAY = timedelta(days=1)


def edit_rules(room, item, **changes):
    return room.instructor.edit(f"{room.url}/rules/items/{item.id}", changes)


def extend(room, student, item, days):
    address = f"{room.url}/students/{student.id}/items/{item.id}"
    return room.instructor.edit(address, {"extra_days": days, "reason": "Atestado"})


def copied_blocks(room, days):
    room.instructor.post(f"{room.url}/settings/copy", {"name": "Próximo semestre", "days": days})
    copy = db.session.scalars(sa.select(Course).filter_by(name="Próximo semestre")).one()
    return [item for item in course_items(copy) if item.kind == "block"]


def test_an_extension_keeps_the_local_hour_across_a_clock_change():
    zone = ZoneInfo("America/New_York")
    deadline = datetime(2027, 3, 12, 23, 59, tzinfo=zone).astimezone(UTC)
    extended = days_later(deadline, 3, zone)

    assert f"{extended.astimezone(zone):%d %H:%M}" == "15 23:59"
    assert extended - deadline == timedelta(hours=71)


def test_rules_are_typed_in_the_courses_zone_shown_to_students_and_logged(room, student):
    item = room.item("block")
    rules = {"weight": "2,5", "closes_at": "2099-03-01T23:59", "late_days": "1,5", "late_penalty": "20%"}
    room.instructor.send(f"{room.url}/rules/items/{item.id}", USUAL | rules)

    assert (item.rules.weight, item.rules.late_penalty, item.rules.closes_at) == (
        2.5,
        0.2,
        datetime(2099, 3, 2, 2, 59, tzinfo=UTC),
    )
    shown = text_of(student.get(room.pause_url()), "#block .facts")
    assert "1 Mar 2099, 23:59" in shown and "3 Mar 2099, 11:59 loses 20%" in shown
    assert "Weight: 1 → 2.5" in text_of(room.instructor.get(f"{room.url}/log"))


@pytest.mark.parametrize(
    "wrong",
    [
        {"weight": "nan"},
        {"weight": "-1"},
        {"attempts": "1,5"},
        {"closes_at": "tomorrow"},
        {"closes_at": "9999-12-31T23:59"},
        {"opens_at": "2099-01-02T00:00", "closes_at": "2099-01-01T00:00"},
        {"late_days": "2"},
        {"closes_at": "2099-01-01T00:00", "late_days": "2", "late_ceiling": "30"},
        {"closes_at": "2099-01-01T00:00", "late_days": "2", "late_penalty": "40", "late_ceiling": "30"},
        {"closes_at": "2099-01-01T00:00", "late_penalty": "10"},
        {"closes_at": "2099-01-02T00:00", "released_at": "2099-01-01T00:00"},
    ],
)
def test_rules_that_make_no_sense_come_back(room, wrong):
    page = room.instructor.send(f"{room.url}/rules/items/{room.item('block').id}", USUAL | wrong)
    assert page.status_code == 422
    assert len(soup(page).select("[aria-invalid]")) == 1


def test_a_whole_lesson_is_set_at_once_and_blanks_keep_each_items_own(room):
    rules = {"release": "automatic", "closes_at": "2099-03-01T23:59", "live": "y", "weight": "", "attempts": ""}
    room.instructor.send(f"{room.url}/rules/lessons/svm/all", rules)

    assert {
        (item.kind, item.rules.attempts, item.rules.live, item.rules.closes_at.year)
        for item in course_items(room.course)
    } == {
        ("open", 1, True, 2099),
        ("block", 1, True, 2099),
        ("code", 10, False, 2099),
    }


def test_a_lessons_form_changes_only_what_was_changed(room):
    revealed = room.item("block", live=True, round=1, released_at=utcnow())
    later = room.item("block", "2", closes_at=utcnow() + DAY, hold_key=True)
    page = room.instructor.edit(f"{room.url}/rules/lessons/svm/pauses", {"weight": "2"})

    assert (revealed.rules.weight, revealed.rules.live, bool(revealed.release.released_at)) == (2, True, True)
    assert (later.rules.weight, later.rules.live, later.release.hold_key, bool(later.rules.closes_at)) == (
        2,
        False,
        True,
        True,
    )
    assert "may have seen" not in text_of(page)

    page = room.instructor.edit(f"{room.url}/rules/lessons/svm/pauses", {"clear": "y"})
    assert (revealed.rules.weight, revealed.rules.live, revealed.release.released_at, later.rules.closes_at) == (
        2,
        False,
        None,
        None,
    )
    assert "may have seen" in text_of(page)


def test_a_lessons_form_checks_each_items_own_dates(room):
    room.item("block", opens_at=datetime(2099, 3, 2, tzinfo=UTC))
    page = room.instructor.edit(f"{room.url}/rules/lessons/svm/all", {"closes_at": "2099-03-01T12:00"})
    assert all(words in text_of(page, "#closes_at-help") for words in ("Pause 1", "must come after the opening"))


def test_no_deadline_or_extension_is_cut_short_by_a_planned_release(room, student):
    item = room.item("block")
    assert edit_rules(room, item, closes_at="2099-03-01T12:00", released_at="2099-03-02T12:00").status_code == 200
    assert edit_rules(room, item, closes_at="2099-03-08T12:00").status_code == 422

    assert "even with an extension" in text_of(extend(room, student, item, days=7))
    assert edit_rules(room, item, weight="2").status_code == 200
    assert edit_rules(room, item, released_at="2099-03-07T12:00").status_code == 422
    assert edit_rules(room, item, released_at="2099-03-08T12:00").status_code == 200


def test_a_new_deadline_says_that_a_released_item_stays_closed(room, student):
    item = room.item("block", released_at=utcnow())
    assert "stays closed" in text_of(edit_rules(room, item, closes_at="2099-03-01T12:00"))
    assert "may have seen" in text_of(edit_rules(room, item, released_at=""))
    assert room.grade(student, "block").can_answer


def test_an_extension_on_code_warns_once_the_solutions_have_been_out(room, student):
    first, *others = [item for item in course_items(room.course) if item.kind == "code"]
    first.rules.closes_at = utcnow() - 9 * DAY
    assert "may have seen" not in text_of(extend(room, student, first, days=1))
    for item in others:
        item.rules.closes_at = first.rules.closes_at
    assert "may have seen" in text_of(extend(room, student, first, days=10))


def test_late_work_loses_its_share_unless_an_extension_covers_it(room, student):
    item = room.item("block", closes_at=utcnow() - DAY, late_days=2, late_penalty=0.25)
    room.answer_block(student)
    assert (room.grade(student, "block").score, room.grade(student, "block").late) == (0.75, True)

    extend(room, student, item, days=2)
    assert room.grade(student, "block").score == 1


@pytest.mark.parametrize(
    ("received", "penalty"),
    [
        ("13 23:59:59", 0),
        ("14 00:00:00", 0.15),
        ("14 23:59:59", 0.15),  # a day of 23 hours
        ("15 00:00:00", 0.3),
        ("15 23:59:59", 0.3),
        ("16 00:00:00", 0.4),
        ("20 12:00:00", 0.4),
    ],
)
def test_a_daily_penalty_grows_with_each_day_begun_up_to_its_ceiling(room, received, penalty):
    room.course.timezone = "America/New_York"  # its clocks go forward on 14 March 2027

    def local(text):
        return datetime.fromisoformat(f"2027-03-{text}").replace(tzinfo=room.course.zone).astimezone(UTC)

    item = room.item("block", closes_at=local("13 23:59"), late_days=9, late_penalty=0.15, late_ceiling=0.4)
    assert rules_in_effect(item).penalty_at(local(received)) == penalty


def test_a_daily_penalty_counts_from_each_sections_own_deadline(room, clock):
    item = room.item("block")
    students = []
    for name, days in (("T1", 2.5), ("T2", 4.5), ("T3", 1)):
        section = room.section(name)
        students.append(room.add(section=section))
        set_section_dates(room.owner, section, {item: {"closes_at": utcnow() + days * DAY}})
    db.session.commit()
    late = {"late_days": "3", "late_penalty": "10", "late_ceiling": "25"}
    assert room.instructor.edit(room.rules_url(item), late).status_code == 200
    clock.shift(5 * DAY)

    assert "loses 10% for each day begun, up to 25%" in text_of(students[0].get(room.pause_url()), "#block .facts")
    assert not soup(students[2].get(room.pause_url())).select("#block form")
    for student in students[:2]:
        room.answer_block(student)
    assert [room.grade(student, "block").score for student in students] == [0.75, 0.9, 0]
    assert not room.grade(students[2], "block").key_is_visible

    extend(room, students[0], item, days=1)
    assert room.grade(students[0], "block").score == 0.8


def test_an_override_needs_a_reason_and_an_excused_item_leaves_the_total(room, student):
    room.answer_block(student, "1")
    room.answer_block(student, "2", wrong={0})
    address = f"{room.url}/students/{student.id}/items/{room.item('block', '2').id}"
    usual = {"extra_days": "0", "extra_attempts": "0"}

    assert room.instructor.send(address, usual | {"override_points": "50%"}).status_code == 422
    assert room.transcript(student).total == 5
    room.instructor.send(address, usual | {"override_points": "50%", "reason": "Recurso aceito"})
    assert room.transcript(student).total == 7.5
    room.instructor.send(address, usual | {"excused": "y", "reason": "Luto"})
    assert room.transcript(student).total == 10
    assert "Recurso aceito" in text_of(room.instructor.get(f"{room.url}/log?student={student.id}"))


def test_a_copy_has_the_rules_but_neither_people_nor_released_keys(room, student):
    deadline = datetime(2099, 3, 2, 2, 59, tzinfo=UTC)
    room.item("block", weight=3, closes_at=deadline)
    room.item("block", "2", live=True, round=2, released_at=utcnow())

    first, second, *_ = copied_blocks(room, days=182)
    assert (first.rules.weight, first.rules.closes_at) == (3, deadline + timedelta(days=182))
    assert (second.rules.live, rules_in_effect(second).round, second.release.released_at) == (True, 0, None)
    assert student.get(f"/courses/{first.course_id}").status_code == 404


def test_a_copy_moves_a_planned_release_and_drops_one_made_by_hand(room):
    edit_rules(room, room.item("block"), released_at="2099-03-01T12:00")
    room.instructor.post(f"{room.url}/rules/items/{room.item('block', '2', hold_key=True).id}/release")

    planned, by_hand, *_ = copied_blocks(room, days=182)
    assert planned.release.released_at == room.item("block").release.released_at + 182 * DAY
    assert (by_hand.release.hold_key, by_hand.release.released_at) == (True, None)


def test_staff_can_read_all_forty_wordings(room):
    assert len(soup(room.instructor.get(f"{room.url}/rules/lessons/svm/wordings")).select(".chip")) == 40
