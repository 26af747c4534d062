"""An exercise that has closed is graded for no credit."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.jobs.models import Job, Lane
from app.domain.courses.items.models import Adjustment, SectionRules
from app.domain.courses.members.models import Membership
from app.domain.work.submissions import practice
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.submissions.seeds import hidden_seed, seed_of
from tests.support.school import run_jobs, soup, text_of
from tests.support.solvers import SOLVER
from tests.support.timed_exams import TimedExam

CODE = "def fit_soft_margin(X, y, C): return {}"


@pytest.fixture
def item(room):
    return room.item("code", "soft-margin", closes_at=utcnow() - timedelta(hours=1))


def practise(room, student, source=SOLVER):
    return room.upload(student, "soft-margin", source, practice="")


def test_practice_is_graded_and_changes_no_grade(app, room, student, item, shared_sandbox):
    before = room.grade(student, "code", "soft-margin")
    refused = room.upload(student, "soft-margin", SOLVER)
    assert "was not counted" in text_of(refused)
    assert soup(refused).select_one("#send-button")["name"] == "practice"

    report = practise(room, student).request.path
    run_jobs(app, Lane.VERDICTS, shared_sandbox)
    text = text_of(student.get(report))
    assert "Every check passed" in text and "does not change the grade" in text
    after = room.grade(student, "code", "soft-margin")
    assert (after.status, after.score, after.used) == (before.status, before.score, 0)
    assert not db.session.scalars(sa.select(Job)).all()
    assert seed_of(db.session.scalars(sa.select(CodeSubmission)).one()) != hidden_seed(item)

    # With an extension, the same code is a new submission, and counts.
    db.session.add(Adjustment(item_id=item.id, user_id=student.id, extra_days=2))
    assert "is open for you" in text_of(practise(room, student, CODE.format(1)))
    assert room.upload(student, "soft-margin", SOLVER).request.path != report
    assert room.grade(student, "code", "soft-margin").used == 1


def test_practice_waits_for_a_classmate_who_can_still_earn_credit(room, student, item):
    classmate = room.add()
    room.instructor.edit(room.cell_url(classmate, item), {"extra_days": "2", "reason": "Illness"})
    refused = practise(room, student)
    assert "closed for the whole class" in text_of(refused)
    assert soup(refused).select("#run-button") and not soup(refused).select("#send-button")


def test_practice_waits_for_a_later_section_even_if_keys_do_not(room, item):
    early, late = room.section("A"), room.section("B")
    room.course.keys_by_section = True
    item.rules.differs_by_section = True
    db.session.add(SectionRules(item_id=item.id, section_id=late.id, closes_at=utcnow() + timedelta(days=1)))
    assert "closed for the whole class" in text_of(practise(room, room.add(section=early)))


def test_there_is_no_practice_after_leaving_or_in_a_closed_term(room, student, item):
    db.session.get_one(Membership, (room.course.id, student.id)).dropped_at = utcnow()
    assert "You have left" in text_of(practise(room, student))
    classmate = room.add()
    room.course.closed_at = utcnow()
    assert practise(room, classmate).status_code == 409
    assert not soup(classmate.get(f"{room.url}/exercises/{item.id}")).select("#workbench button[name]")
    assert not db.session.scalars(sa.select(CodeSubmission)).all()


def test_practice_pauses_during_an_exam_on_the_lesson(room, student, item):
    TimedExam(room, "code/soft-margin/")
    refused = practise(room, student)
    assert "An exam is under way" in text_of(refused, "[role=alert]")
    assert not soup(refused).select("#run-button, #send-button")
    assert not db.session.scalars(sa.select(CodeSubmission)).all()


def test_practice_is_bounded_and_queues_behind_work_that_counts(room, student, item, monkeypatch):
    for value in (1, 2):
        practise(room, student, CODE.format(value))
    assert "still in the queue" in text_of(practise(room, student, CODE.format(3)))
    monkeypatch.setattr(practice, "MAX_PRACTICE", 2)
    assert "all 2 practice gradings" in text_of(practise(room, student, CODE.format(3)))
    classmate = room.add()
    room.precheck(classmate, "hinge", "def hinge_loss(): pass\ndef fit_hinge(X, y, C): pass")
    assert db.session.scalar(sa.select(Job.user_id).order_by(Job.turn).limit(1)) == classmate.id
