from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import sqlalchemy as sa

from app.courses.items import course_items
from app.courses.models import Course, Item
from app.courses.terms import days_later
from app.database import db, utcnow
from tests.support.school import soup, text_of

USUAL = {"weight": "1", "attempts": "1", "release": "automatic"}


def test_an_extension_keeps_the_local_hour_across_a_clock_change():
    zone = ZoneInfo("America/New_York")
    deadline = datetime(2027, 3, 12, 23, 59, tzinfo=zone).astimezone(UTC)
    extended = days_later(deadline, 3, zone)

    assert f"{extended.astimezone(zone):%d %H:%M}" == "15 23:59"
    assert extended - deadline == timedelta(hours=71)


def test_rules_are_typed_in_the_courses_zone_shown_to_students_and_logged(room, student):
    item = room.item("block")
    rules = {"weight": "2,5", "closes_at": "2099-03-01T23:59", "late_until": "2099-03-03T12:00", "late_penalty": "20%"}
    room.instructor.post(f"{room.url}/rules/items/{item.id}", USUAL | rules)

    assert (item.weight, item.late_penalty, item.closes_at) == (2.5, 0.2, datetime(2099, 3, 2, 2, 59, tzinfo=UTC))
    shown = text_of(student.get(room.pause_url()), "#block .facts")
    assert "1 Mar 2099, 23:59" in shown and "loses 20%" in shown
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
        {"late_until": "2099-01-01T00:00"},
        {"closes_at": "2099-01-01T00:00", "late_penalty": "10"},
        {"closes_at": "2099-01-02T00:00", "released_at": "2099-01-01T00:00"},
    ],
)
def test_rules_that_make_no_sense_come_back(room, wrong):
    page = room.instructor.post(f"{room.url}/rules/items/{room.item('block').id}", USUAL | wrong)
    assert page.status_code == 422
    assert len(soup(page).select("[aria-invalid]")) == 1


def test_a_whole_lesson_is_set_at_once_and_blanks_keep_each_items_own(room):
    rules = {"release": "automatic", "closes_at": "2099-03-01T23:59", "live": "y", "weight": "", "attempts": ""}
    room.instructor.post(f"{room.url}/rules/lessons/svm/all", rules)

    assert {(item.kind, item.attempts, item.live, item.closes_at.year) for item in course_items(room.course)} == {
        ("open", 1, True, 2099),
        ("block", 1, True, 2099),
        ("code", 10, False, 2099),
    }


def test_late_work_loses_its_share_unless_an_extension_covers_it(room, student):
    day = timedelta(days=1)
    item = room.item("block", closes_at=utcnow() - day, late_until=utcnow() + day, late_penalty=0.25)
    room.answer_block(student)
    assert (room.grade(student, "block").score, room.grade(student, "block").late) == (0.75, True)

    exception = {"extra_days": "2", "extra_attempts": "0", "reason": "Atestado"}
    room.instructor.post(f"{room.url}/students/{student.id}/items/{item.id}", exception)
    assert room.grade(student, "block").score == 1


def test_an_override_needs_a_reason_and_an_excused_item_leaves_the_total(room, student):
    room.answer_block(student, "1")
    room.answer_block(student, "2", wrong={0})
    address = f"{room.url}/students/{student.id}/items/{room.item('block', '2').id}"
    usual = {"extra_days": "0", "extra_attempts": "0"}

    assert room.instructor.post(address, usual | {"override": "50"}).status_code == 422
    assert room.transcript(student).total == 5
    room.instructor.post(address, usual | {"override": "50", "reason": "Recurso aceito"})
    assert room.transcript(student).total == 7.5
    room.instructor.post(address, usual | {"excused": "y", "reason": "Luto"})
    assert room.transcript(student).total == 10
    assert "Recurso aceito" in text_of(room.instructor.get(f"{room.url}/log?student={student.id}"))


def test_a_copy_has_the_rules_but_neither_people_nor_released_keys(room, student):
    deadline = datetime(2099, 3, 2, 2, 59, tzinfo=UTC)
    room.item("block", weight=3, closes_at=deadline)
    room.item("block", "2", live=True, live_round=2, released_at=utcnow())

    room.instructor.post(f"{room.url}/settings/copy", {"name": "Próximo semestre", "days": "182"})

    copy = db.session.scalars(sa.select(Course).filter_by(name="Próximo semestre")).one()
    first, second = db.session.scalars(
        sa.select(Item).filter_by(course_id=copy.id, kind="block").order_by(Item.number).limit(2)
    )
    assert (first.weight, first.closes_at) == (3, deadline + timedelta(days=182))
    assert (second.live, second.live_round, second.released_at) == (True, 0, None)
    assert student.get(f"/courses/{copy.id}").status_code == 404


def test_staff_can_read_all_forty_wordings(room):
    assert len(soup(room.instructor.get(f"{room.url}/rules/lessons/svm/wordings")).select(".chip")) == 40
