"""Teams: how they form, what they share, and what each change does to attempts and scores."""

import json
from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.jobs.models import Job
from app.domain.courses.items.listing import course_items
from app.domain.courses.members.models import Membership, Role
from app.domain.courses.rules.admission import rules_for
from app.domain.courses.rules.changing import set_section_dates
from app.domain.courses.rules.moving import set_dropped
from app.domain.courses.rules.release import student_has_key
from app.domain.courses.setup.copying import copy_course
from app.domain.work.attempts.models import Attempt
from app.domain.work.submissions.marked_part import Upload, files_of, hand_ins_of, keep_version
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.submissions.sharing import share
from app.domain.work.teams.inviting import MAX_OPEN_INVITATIONS
from app.features.analytics.attempts import ClassSubmissions
from app.features.lti.models import LmsConnection
from app.features.lti.tasks import _last_work
from app.features.mail.deadlines import due_reminders
from app.features.mail.models import ReminderRequest
from app.features.reviews.asking import cases_of
from app.features.reviews.windows import set_window
from tests.support.coursework import program
from tests.support.school import at_once, logged, soup, text_of
from tests.support.teams import TeamExercise, new_code


@pytest.fixture
def exercise(room):
    return TeamExercise(room)


@pytest.fixture
def ana(room):
    return room.add(name="Ana Conceição", email="ana@example.org", student_id="20240001")


@pytest.fixture
def bia(room):
    return room.add(name="Bia Prado", email="bia@example.org", student_id="20240002")


@pytest.fixture
def caio(room):
    return room.add(name="Caio Reis")


def membership(room, person):
    return db.session.get_one(Membership, (room.course.id, person.id))


def test_partners_share_attempts_reports_and_the_score(room, exercise, ana, bia, caio):
    found = ana.get(f"{exercise.url}?q=bia")
    assert "Bia Prado" in found.text and "bia@example.org" not in found.text and "20240002" not in found.text
    assert "Bia Prado" not in ana.get(f"{exercise.url}?q=20240002").text
    ana.submit(found, "#invite form[method=post]", {"classmate": bia.id})
    assert "Ana Conceição is waiting for your answer" in text_of(bia.get(room.url))
    page = bia.submit(bia.get(exercise.page), "form[action$=acceptance]")
    assert "In a team with Ana Conceição" in text_of(page, "#team")

    first = exercise.send(ana, 0.5)
    exercise.send(bia, 1, first.source)  # the same code is the same submission
    assert exercise.state(ana, bia, caio) == [(1, 0.5), (1, 0.5), (0, None)]
    report = f"{room.url}/submissions/{first.id}"
    assert "sent by Ana Conceição" in text_of(bia.get(report), "#owners") and caio.get(report).status_code == 404
    assert exercise.send(bia, 0.8) and exercise.send(ana, 0.2) and not exercise.send(bia) and not exercise.send(ana)
    assert exercise.state(ana, bia) == [(3, 0.8)] * 2
    assert ClassSubmissions(room.course, [exercise.item]).graded[exercise.item.id].keys() == {ana.id, bia.id}


def test_the_size_is_set_for_a_lesson_and_one_invitation_serves_it(room, ana, bia, caio):
    assert not soup(ana.get(f"{room.url}/exercises/{room.item('code', 'hinge').id}")).select("#team")
    room.instructor.edit(f"{room.url}/rules/lessons/svm/all", {"team_size": 2})
    assert {(item.kind == "code", item.rules.team_size) for item in course_items(room.course)} == {(1, 2), (0, 1)}
    margin, hinge, svr = (TeamExercise(room, slug) for slug in ("soft-margin", "hinge", "svr"))
    svr.pair(bia, caio)
    page = margin.pair(ana, bia, whole_lesson="on")
    assert "more than 2 students" in page.text
    assert [each.partners(bia) for each in (margin, hinge, svr)] == [[ana.id], [ana.id], [caio.id]]
    hinge.leave(bia, whole_lesson="on")
    assert [each.partners(bia) for each in (margin, hinge, svr)] == [[], [], [caio.id]]

    copy = copy_course(room.owner, "Next", 180).course
    assert {item.rules.team_size for item in course_items(copy) if item.kind == "code"} == {2}
    assert db.session.scalars(sa.select(Attempt.item_id)).all() == [svr.item.id]


def test_invitations_are_declined_withdrawn_and_bounded(room, exercise, ana, bia, caio):
    exercise.invite(ana, bia)
    assert "already waiting" in text_of(exercise.invite(bia, ana))
    for intruder in (ana, caio):
        assert intruder.post(f"{exercise.url}/acceptance", exercise.invitation(ana, bia)).status_code == 409
    bia.post(f"{exercise.url}/refusal", exercise.invitation(ana, bia))
    assert "They have declined" in text_of(exercise.invite(ana, bia))
    assert "no longer open" in text_of(exercise.accept(bia, ana))
    exercise.invite(ana, caio)
    withdrawn = exercise.invitation(ana, caio)
    ana.post(f"{exercise.url}/withdrawal", withdrawn)
    assert "no longer open" in text_of(caio.post(f"{exercise.url}/acceptance", withdrawn))

    for nobody in (ana.id, room.instructor.id, 10**30, "x"):
        assert "Choose a classmate" in text_of(ana.post(f"{exercise.url}/invitations", {"classmate": nobody}))
    replies = [exercise.invite(ana, room.add()).status_code for _ in range(MAX_OPEN_INVITATIONS + 1)]
    assert replies == [200] * MAX_OPEN_INVITATIONS + [409]
    exercise.pair(bia, ana)  # a change of mind
    assert exercise.partners(ana) == [bia.id] and not soup(ana.get(exercise.url)).select("#sent")


def test_joining_pools_what_was_sent_with_the_consent_of_both(exercise, ana, bia, caio):
    exercise.send(ana, 0.4)
    exercise.send(bia, 0.9)
    exercise.invite(ana, bia)
    assert "1 attempt already used" in text_of(bia.get(exercise.url))
    assert "they have to confirm" in exercise.accept(bia, ana).text
    assert exercise.state(ana, bia) == [(1, 0.4), (1, 0.9)]
    exercise.accept(ana, bia)
    assert exercise.state(ana, bia) == [(2, 0.9)] * 2


def test_nobody_joins_beyond_the_attempts_or_after_the_deadline(room, exercise, ana, bia, caio):
    for student in (ana, ana, bia, bia):
        exercise.send(student, 0.5)
    for page in (exercise.pair(ana, bia), exercise.assign(ana, bia)):
        assert "more attempts than the exercise allows" in text_of(page)
    exercise.invite(ana, caio)
    room.item("code", "soft-margin", closes_at=utcnow() - timedelta(hours=1), late_days=2)
    assert "only staff can form" in text_of(exercise.accept(caio, ana))
    assert exercise.state(ana, bia, caio) == [(2, 0.5), (2, 0.5), (0, None)]


def test_who_leaves_keeps_the_past_and_cannot_carry_it_to_another_team(room, exercise, ana, bia, caio):
    exercise.pair(ana, caio)
    exercise.leave(ana)  # nothing was sent, so she is free
    exercise.pair(ana, bia)
    exercise.send(ana, 0.6)
    old_tab = ana.get(exercise.url)
    exercise.leave(bia)
    assert "Your team changed" in text_of(ana.submit(old_tab, "#leave"))
    later = exercise.send(ana, 1)
    assert exercise.state(ana, bia) == [(2, 1), (1, 0.6)]
    assert bia.get(f"{room.url}/submissions/{later.id}").status_code == 404
    for hopper in (ana, bia):
        assert "sent code in another team" in text_of(exercise.pair(hopper, caio))
    assert exercise.state(caio) == [(0, None)]


def test_staff_confirm_a_team_that_moves_a_grade_and_removal_moves_none(room, exercise, ana, bia, caio):
    exercise.send(ana, 0.7)
    old_tab = room.instructor.get(exercise.staff_url)
    preview = exercise.assign(ana, bia, confirm=False)
    assert "Bia Prado" in text_of(preview, "#grade-changes") and exercise.partners(ana) == []
    room.instructor.confirm(preview)
    assert "changed while" in text_of(room.instructor.submit(old_tab, "#teams", {"student": [ana.id, caio.id]}))
    assert "more than 2" in text_of(exercise.assign(ana, caio))
    assert "Bia Prado" in text_of(room.instructor.get(room.cell_url(ana, exercise.item)))
    exercise.remove(ana)
    exercise.assign(bia, caio)
    assert exercise.state(ana, bia, caio) == [(1, 0.7)] * 3 and exercise.partners(ana) == []
    assert not soup(room.add(Role.ASSISTANT).get(exercise.staff_url)).select("main button")


def test_the_rest_are_drawn_within_sections_as_previewed(room, exercise):
    other = TeamExercise(room, "hinge")
    sections = [room.section("T1"), room.section("T2")]
    first, second = ([room.add(section=section) for _ in range(5)] for section in sections)
    exercise.pair(first[0], first[1], whole_lesson="on")
    for student in second[:3]:
        exercise.send(student, 1)
    preview = room.instructor.post(f"{exercise.staff_url}/draw", {"seed": "a", "whole_lesson": "on"}, confirm=False)
    assert "3 teams were drawn" in room.instructor.confirm(preview).text
    assert exercise.partners(first[0]) == [first[1].id]
    for section in (first, second):
        partners = [partner for student in section for partner in exercise.partners(student)]
        assert len(partners) == 4 and set(partners) < {student.id for student in section}
        assert all(other.partners(student) == exercise.partners(student) for student in section)
    assert [entry.changes for entry in logged("teams-drawn")] == [{"teams": [1, 4]}] * 2


def test_exceptions_are_for_one_partner(room, exercise, ana, bia, clock):
    room.item("code", "soft-margin", attempts=2, closes_at=utcnow() + timedelta(hours=1))
    exercise.pair(ana, bia)
    exercise.send(ana, 0.2)
    exercise.adjust(bia, extra_days=2, extra_attempts=2)
    clock.shift(timedelta(hours=2))
    assert "will not count for Ana Conceição" in text_of(bia.get(exercise.page))
    assert not exercise.send(ana) and exercise.send(bia, 0.4)
    assert exercise.state(ana, bia) == [(1, 0.2), (2, 0.4)]
    exercise.adjust(ana, extra_days=2)  # as if she had had it from the start
    assert exercise.state(ana, bia) == [(2, 0.4), (2, 0.4)]
    assert exercise.send(bia, 0.6) and exercise.send(bia, 0.8)  # Ana has no attempt left
    assert exercise.state(ana, bia) == [(2, 0.4), (4, 0.8)]
    exercise.adjust(ana, extra_attempts=1)
    assert exercise.state(ana, bia) == [(3, 0.6), (4, 0.8)]
    exercise.adjust(ana, override_points="10")
    assert exercise.state(ana, bia) == [(3, 1), (4, 0.8)]
    exercise.adjust(ana, excused="y")
    assert exercise.state(ana, bia) == [(3, None), (4, 0.8)]


def test_each_has_the_deadline_of_their_section_and_the_solution_waits_for_both(room, exercise, clock):
    room.course.keys_by_section = True
    early, late = room.section("T1"), room.section("T2")
    ana, bia, caio = room.add(section=early), room.add(section=late), room.add(section=early)
    exercises = [item for item in course_items(room.course) if item.kind == "code"]
    for section, hours in ((early, 1), (late, 9)):
        deadline = {"closes_at": utcnow() + timedelta(hours=hours)}
        set_section_dates(room.owner, section, dict.fromkeys(exercises, deadline))
    room.item("code", "soft-margin", late_days=0.1, late_penalty=0.5)
    exercise.pair(ana, bia)
    clock.shift(timedelta(hours=2))
    exercise.send(bia, 1)
    assert exercise.state(ana, bia) == [(1, 0.5), (1, 1)]
    clock.shift(timedelta(hours=3))
    assert [student_has_key(membership(room, student), exercise.item) for student in (ana, caio)] == [False, True]
    assert exercise.leave(ana).status_code == 409
    room.instructor.edit(f"{room.url}/people/{ana.id}", {"to": late.id}, selector="#enrolment")
    assert exercise.state(ana, bia) == [(1, 0.5), (1, 1)] and exercise.partners(ana) == [bia.id]
    clock.shift(timedelta(hours=7))
    assert student_has_key(membership(room, ana), exercise.item)


def test_who_drops_the_course_shares_nothing_more_and_frees_their_place(room, exercise, ana, bia, caio):
    exercise.pair(ana, bia)
    exercise.send(ana, 0.3)
    set_dropped(room.owner, [membership(room, bia)], dropped=True)
    exercise.send(ana, 0.9)
    exercise.pair(ana, caio)
    set_dropped(room.owner, [membership(room, bia)], dropped=False)
    assert exercise.state(ana, bia, caio) == [(2, 0.9), (1, 0.3), (2, 0.9)]
    assert exercise.partners(ana) == [caio.id] and exercise.partners(bia) == []


def test_lowering_the_size_keeps_teams_until_it_is_one(room, ana, bia, caio):
    exercise = TeamExercise(room, team_size=3)
    exercise.pair(ana, bia)
    exercise.pair(bia, caio)
    room.instructor.edit(room.rules_url(exercise.item), {"team_size": 2})
    exercise.send(ana, 0.5)
    assert "Over the size" in text_of(room.instructor.get(exercise.staff_url))
    room.instructor.edit(room.rules_url(exercise.item), {"team_size": 1})
    exercise.send(ana, 1)
    assert exercise.state(ana, bia, caio) == [(2, 1), (1, 0.5), (1, 0.5)]
    assert "not done in teams" in text_of(exercise.invite(ana, bia))


def merge(room, kept, gone):
    page = room.instructor.get(f"{room.url}/people/{kept.id}/merge?other={gone.id}")
    assert "The accounts are merged" in room.instructor.fill(page, {}, "main form").text


def test_merging_two_partners_counts_each_submission_once(room, exercise, ana, bia, caio):
    exercise.invite(bia, caio)
    exercise.pair(ana, bia)
    exercise.send(ana, 0.5)
    exercise.send(bia, 0.7)
    merge(room, ana, bia)
    assert exercise.state(ana) == [(2, 0.7)] and db.session.scalars(sa.select(Attempt)).all() == []


def test_a_merged_account_has_the_work_of_both_and_one_team(room, exercise, ana, bia, caio):
    twin, other = room.add(), TeamExercise(room, "hinge")
    exercise.pair(ana, bia)
    exercise.pair(twin, caio, whole_lesson="on")
    exercise.send(bia, 0.5)
    exercise.send(caio, 0.7)
    merge(room, ana, twin)
    assert exercise.state(ana, bia, caio) == [(2, 0.7), (1, 0.5), (1, 0.7)]
    assert (exercise.partners(ana), exercise.partners(caio), other.partners(ana)) == ([bia.id], [], [caio.id])


def exported(room, student):
    return room.instructor.post(f"{room.url}/people/{student.id}/export").text


def test_an_export_has_the_shared_work_and_nothing_else_of_a_partner(room, exercise, ana, bia):
    exercise.pair(ana, bia)
    shared = exercise.send(ana, 0.5)
    exercise.leave(ana)
    exercise.send(ana, 1)
    records = json.loads(document := exported(room, bia))["records"]
    assert [row["source"] for row in records["submissions"]] == [shared.source] and len(records["results"]) == 1
    assert "Ana" not in document


def test_an_erasure_leaves_the_partner_the_work_without_the_name(room, exercise, ana, bia, caio):
    exercise.pair(ana, bia)
    graded = exercise.send(ana, 0.8, new_code("ANA CONCEIÇÃO <ana@example.org>, Bia Prado"))
    graded.filename = "ana_conceicao.py"
    waiting = exercise.send(ana, None)
    room.instructor.post(f"{room.url}/people/{ana.id}/erasure", {"confirmation": "Ana Conceição"})
    assert exercise.state(bia) == [(2, 0.8)] and graded.source.startswith("# ... <...>, Bia Prado\n")
    assert db.session.scalar(sa.select(Job.id).filter_by(task="grade", subject=str(waiting.id)))
    report = bia.get(f"{room.url}/submissions/{graded.id}")
    assert "sent by a former partner" in text_of(report, "#owners")
    assert all("concei" not in page.lower() for page in (report.text, bia.get(exercise.page).text, exported(room, bia)))
    exercise.pair(bia, caio)
    assert exercise.state(caio) == [(2, 0.8)]


def test_a_notebook_and_its_mark_go_to_who_joins_and_outlast_an_erasure(room, exercise, ana, bia):
    exercise.item.marked_part = {"share": 0.5, "rubric": [{"id": "a", "points": 1, "text": {"en": "Explains"}}]}
    submission = exercise.send(ana, 0.6)
    cell = {"cell_type": "markdown", "source": "By\nAna Conceição"}
    notebook = Upload("ana.ipynb", json.dumps({"cells": [cell]}).encode())
    keep_version(rules_for(membership(room, ana), exercise.item), ana.id, submission, notebook)
    answer_id = hand_ins_of(exercise.item, ana.id)[0].answer_id
    room.instructor.send(f"{room.url}/marking/answers/{answer_id}", {"criteria": "a"})
    exercise.pair(ana, bia)
    assert len(json.loads(exported(room, bia))["records"]["marks"]) == 1
    room.instructor.post(f"{room.url}/people/{ana.id}/erasure", {"confirmation": "Ana Conceição"})
    (file,) = files_of(exercise.item, bia.id)
    assert (file.filename, json.loads(file.content)["cells"][0]["source"]) == ("soft-margin.ipynb", "By\n...")
    assert exercise.state(bia) == [(1, 0.8)]


def test_a_partners_upload_ends_the_reminder(room, exercise, ana, bia):
    room.item("code", "soft-margin", closes_at=utcnow() + timedelta(hours=5))
    db.session.add(ReminderRequest(course_id=room.course.id, user_id=bia.id, language="en"))
    exercise.pair(ana, bia)
    assert list(due_reminders(room.course)) == [bia.id]
    exercise.send(ana)
    assert due_reminders(room.course) == {}


def test_a_verdict_reaches_the_partners_review_window_and_lms(room, exercise, ana, bia, clock):
    set_window(room.owner, 1)
    exercise.pair(ana, bia)
    clock.shift(timedelta(days=3))
    submission = program(exercise.item, ana, 0.5)
    share(submission, bia.id)
    db.session.commit()
    (case,) = cases_of(membership(room, bia), [room.grade(bia, "code", "soft-margin")])
    assert case.deadline > utcnow()
    assert _last_work(LmsConnection(course_id=room.course.id))[bia.id] == submission.received_at


def test_races_give_no_team_too_many_members_or_attempts(room, exercise, ana, bia, caio):
    def acceptance(recipient, sender):
        return recipient, f"{exercise.url}/acceptance", exercise.invitation(sender, recipient)

    def upload(student):
        return student, exercise.page, {"code": new_code()}

    room.item("code", "soft-margin", attempts=1)
    exercise.invite(ana, bia)
    exercise.invite(ana, caio)
    replies = at_once(acceptance(bia, ana), acceptance(caio, ana))
    assert sorted(reply.status_code for reply in replies) == [303, 409]
    partner, third = (bia, caio) if exercise.partners(ana) == [bia.id] else (caio, bia)

    at_once(upload(ana), upload(partner))
    assert len(db.session.scalars(sa.select(CodeSubmission.id)).all()) == 1
    assert exercise.state(ana, partner) == [(1, None)] * 2

    exercise.invite(third, fourth := room.add())
    at_once(upload(third), acceptance(fourth, third))
    assert exercise.state(third, fourth) == [(1, None)] * 2


def test_a_set_aside_upload_takes_nobody_beyond_their_attempts(room, exercise, ana, bia):
    code = new_code()
    exercise.pair(ana, bia)
    lost = exercise.send(ana, None, code)
    lost.set_aside = True
    exercise.leave(bia)
    for _attempt in range(3):
        exercise.send(bia, 0.2)
    retry = f"{room.url}/submissions/{lost.id}/retry"
    assert f"no attempt left for it: {bia.user.name}" in text_of(room.instructor.post(retry)) and lost.set_aside
    assert exercise.send(ana, 0.9, code) is not lost
    assert exercise.state(ana, bia) == [(1, 0.9), (3, 0.2)]
    exercise.adjust(bia, extra_attempts=1)
    assert "back in the queue" in text_of(room.instructor.post(retry)) and not lost.set_aside


@pytest.mark.parametrize("sender_has_used", [0, 3])
def test_a_partner_sends_a_set_aside_upload_again(exercise, ana, bia, sender_has_used):
    code = new_code()
    exercise.pair(ana, bia)
    exercise.send(ana, None, code).set_aside = True
    exercise.leave(ana)
    for _attempt in range(sender_has_used):
        exercise.send(ana, 0.2)
    exercise.send(bia, 0.9, code)
    assert exercise.state(ana, bia) == [(3, 0.2) if sender_has_used else (1, 0.9), (1, 0.9)]
