"""Every view of a grade agrees, and what was shown stays shown."""

from datetime import UTC, datetime, timedelta

import pytest

from app.core.database import utcnow
from app.domain.courses.items.listing import course_items
from app.domain.courses.members.models import Role
from app.features.analytics.findings import Findings
from app.features.lti.models import LmsConnection
from app.features.lti.tasks import _score
from tests.support.coursework import program
from tests.support.school import soup, text_of

EXTENSION = {"extra_days": "3", "reason": "Atestado"}


def own_total(room, student):
    return text_of(student.get(room.url), ".stat dd").removesuffix(" of 10")


def test_an_extension_after_the_key_takes_nothing_from_anyone_else(room, clock):
    right, overridden, absent = room.add(), room.add(), room.add()
    item = room.item("block", closes_at=utcnow() + timedelta(hours=1))
    room.answer_block(right)
    clock.shift(timedelta(hours=2))
    room.instructor.edit(room.cell_url(overridden, item), {"override_points": "7,5", "reason": "Oral"})

    assert "The key is already out" in text_of(room.instructor.edit(room.cell_url(absent, item), EXTENSION))
    assert [own_total(room, student) for student in (right, overridden)] == ["10", "7.5"]
    assert "Key: " in text_of(right.get(room.pause_url()))
    assert "Key: " not in text_of(absent.get(room.pause_url()))
    room.answer_block(absent)
    assert room.grade(absent, "block").score == 1


def test_a_later_deadline_keeps_shown_scores_and_gives_no_second_try_with_the_key(room, student, clock):
    item = room.item("block", closes_at=utcnow() + timedelta(hours=1), attempts=2)
    room.answer_block(student, wrong={0})
    clock.shift(timedelta(hours=2))
    room.instructor.edit(room.rules_url(item), {"closes_at": "2090-01-01T00:00"})
    assert own_total(room, student) == "0"
    assert not soup(student.get(room.pause_url())).select("#block form")


def test_a_hidden_score_is_pending_and_staff_see_both_totals(room, student):
    room.item("block", hold_key=True)
    room.item("block", "2", closes_at=utcnow() - timedelta(days=1))
    room.answer_block(student)
    assert own_total(room, student) == "–"
    assert _score(room.transcript(student), LmsConnection()) == {}
    staff = text_of(room.instructor.get(f"{room.url}/students/{student.id}"))
    assert "Grade so far 5 of 10 As the student sees it –" in staff and "waits for its key" in staff


def test_staff_see_one_total_where_both_are_equal(room, student):
    room.item("block", hold_key=True)
    room.answer_block(student)
    room.answer_block(student, "2")
    pages = (f"{room.url}/students/{student.id}", f"{room.url}/grades?lesson=svm")
    for text in (text_of(room.instructor.get(page)) for page in pages):
        assert "As the student sees it" not in text and "What the student and the LMS see" not in text
    room.answer_block(student, "3", wrong=[0])
    assert all("As the student sees it" in text_of(room.instructor.get(page)) for page in pages)


def test_a_live_pause_that_was_never_run_counts_for_nobody(room, student):
    room.item("block", "2", live=True, closes_at=utcnow() - timedelta(days=1))
    room.answer_block(student)
    assert (room.grade(student, "block", "2").score, own_total(room, student)) == (None, "10")


@pytest.mark.parametrize(("seconds", "score"), [(30, 1), (59, 1), (60, 0.5)])
def test_the_minute_that_a_deadline_shows_is_on_time(room, student, clock, seconds, score):
    deadline = (utcnow() + timedelta(days=1)).replace(second=0, microsecond=0)
    room.item("block", closes_at=deadline, late_days=1, late_penalty=0.5)
    page = student.get(room.pause_url())
    clock.move_to(deadline + timedelta(seconds=seconds))
    student.submit(page, "#block form", room.choices())
    assert room.grade(student, "block").score == score


@pytest.mark.parametrize(("choice", "hour"), [("keep-clock", 3), ("keep-moment", 2)])
def test_a_new_time_zone_asks_what_becomes_of_deadlines(room, choice, hour):
    item = room.item("block", closes_at=datetime(2090, 1, 2, 2, 59, tzinfo=UTC))
    past = room.item("block", "2", closes_at=datetime(2020, 1, 2, 2, 59, tzinfo=UTC))
    asked = room.instructor.edit(f"{room.url}/settings", {"timezone": "America/Manaus"})
    assert "23:59 becomes 22:59" in text_of(asked) and room.course.timezone == "America/Sao_Paulo"
    room.instructor.fill(asked, {"deadlines": choice})
    assert (room.course.timezone, item.rules.closes_at.hour, past.rules.closes_at.hour) == ("America/Manaus", hour, 2)


@pytest.mark.parametrize(
    ("typed", "share"),
    [({"override_points": "7,5"}, 0.75), ({"override_points": "60%"}, 0.6)],
)
def test_an_override_is_on_the_courses_scale_or_in_percent(room, student, typed, share):
    fields = {"extra_days": "0", "extra_attempts": "0", "reason": "Oral", **typed}
    room.instructor.send(room.cell_url(student, room.item("block")), fields)
    assert room.grade(student, "block").score == pytest.approx(share)


def test_halves_go_up_and_a_rule_is_never_rounded(room, student):
    item = room.item("code", "hinge", closes_at=utcnow(), late_days=1, late_penalty=0.125)
    program(room.item("code", "svr"), student, 0.625)
    assert "loses 12.5%" in text_of(student.get(f"{room.url}/exercises/{item.id}"))
    assert "6.25 (63%)" in text_of(student.get(room.url))


def test_the_dashboard_counts_the_gradebooks_rows(room):
    item, (solved, overridden, excused) = room.item("code", "hinge"), (room.add() for _ in range(3))
    program(item, solved, 1)
    for student, exception in ((overridden, {"override_points": "10"}), (excused, {"excused": "y"})):
        for _attempt in range(4):
            program(item, student, 0)
        room.instructor.edit(room.cell_url(student, item), exception | {"reason": "Oral"})
    program(item, room.add(Role.ASSISTANT), 0, use="preview")
    findings = Findings(room.course, course_items(room.course))
    assert (findings.totals.size, findings.stuck) == (2, [])
