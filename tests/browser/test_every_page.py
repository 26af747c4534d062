"""Every page of a populated course, at 360 px, in light and dark: axe-core finds nothing, and nothing overflows."""

import pytest
import sqlalchemy as sa

from app.core.database import db
from app.domain.content.snapshots import lessons
from app.domain.courses.members import invitations
from app.domain.identity.models import User
from app.domain.work.submissions.models import CodeSubmission, Result
from app.features.demo.simulation import Simulation
from tests.support.browsing import accessibility_faults, sign_in, snap_at_both_widths, start_session
from tests.support.crawling import crawl
from tests.support.school import PASSWORD, Person


@pytest.fixture
def simulation(app, shared_sandbox):
    simulation = Simulation(lessons()["svm"], shared_sandbox)
    simulation.run(8, PASSWORD)
    return simulation


def faults_on(page, pages, prefix):
    faults = []
    for name, address in pages.items():
        page.goto(address)
        faults += accessibility_faults(page, also_dark=True)
        snap_at_both_widths(page, f"{prefix}-{name}")
    return faults


def faults_for_strangers_and_students(app, simulation, device):
    course, instructor = simulation.course, simulation.instructor
    wrong = db.session.scalars(sa.select(CodeSubmission).join(Result).where(Result.score.between(0.1, 0.9))).first()
    student, page = db.session.get_one(User, wrong.user_id), device(phone=True, locale="pt-BR")
    for_strangers = {
        "welcome": "/",
        "join": f"/join?code={course.join_code}",
        "login": "/login",
        "password": invitations.password_link(instructor, student.id),
        "invitation": invitations.staff_link(instructor, "assistant"),
        "dead-link": "/setup/used",
        "not-found": "/nowhere",
    }
    home = f"/courses/{course.id}"
    pages = crawl(Person(app, student), home, f"{home}/submissions/{wrong.id}", f"{home}/live")
    assert {"pauses.pause", "practice.item-block", "lessons.explorer", "submissions.exercise-code"} <= pages.keys()

    faults = faults_on(page, for_strangers, "stranger")
    return faults + faults_on(sign_in(page, student.email), pages, "student")


def faults_for_staff(app, simulation, device):
    instructor = simulation.instructor.user
    pages = crawl(Person(app, instructor), f"/courses/{simulation.course.id}/dashboard")
    assert {"gradebook.work-open", "corrections.regrade-code", "live.projector", "status.status"} <= pages.keys()

    as_students_see_them = ("pauses.", "practice.", "lessons.", "reports.", "submissions.exercise", "accounts.")
    pages = {name: address for name, address in pages.items() if not name.startswith(as_students_see_them)}
    return faults_on(start_session(device(phone=True, locale="pt-BR"), instructor.email), pages, "staff")


@pytest.mark.own_server
def test_the_pages_of_strangers_students_and_staff(app, simulation, device):
    visits = (faults_for_strangers_and_students, faults_for_staff)
    assert [fault for visit in visits for fault in visit(app, simulation, device)] == []
