"""Twice is once."""

import pytest
import sqlalchemy as sa

from app.core.database import db
from app.core.pages.idempotency import Receipt
from app.domain.courses.members.invitations import password_link
from app.domain.courses.members.models import Course
from app.domain.identity.models import OneTimeLink
from app.domain.work.submissions.models import CodeSubmission
from tests.support.school import PASSWORD, Person, at_once, link_on, soup, text_of
from tests.support.solvers import SOLVER


def count(model):
    return db.session.scalar(sa.select(sa.func.count()).select_from(model))


@pytest.fixture(params=["in turn", "at once"])
def double_click(request, app):
    """Call it to send a page's form twice with the cookie that the page came with. It returns where each one ends."""

    def send(person, page, data, selector="main form"):
        form = soup(page).select_one(selector)
        fields = {field["name"]: field.get("value", "") for field in form.select("input[type=hidden]")} | data
        twins, address = [Person(app), Person(app)], form.get("action") or page.request.full_path
        for twin in twins:
            twin.client.set_cookie("margem", person.client.get_cookie("margem").value)
        posts = [(twin, address, fields) for twin in twins]
        replies = at_once(*posts) if request.param == "at once" else [at_once(post)[0] for post in posts]
        ends = [twin.get(each.location) if each.location else each for twin, each in zip(twins, replies, strict=True)]
        assert [end.status_code for end in ends] == [200, 200]
        assert (ends[0].request.path, text_of(ends[0])) == (ends[1].request.path, text_of(ends[1]))
        return ends

    return send


def test_send(room, student, double_click):
    page = student.get(f"{room.url}/exercises/{room.item('code', 'soft-margin', attempts=1).id}")
    double_click(student, page, {"code": SOLVER})
    assert count(CodeSubmission) == 1


def test_copy_this_course(room, double_click):
    double_click(room.instructor, room.instructor.get(f"{room.url}/settings/copy"), {"name": "2027", "days": "7"})
    assert count(Course) == 2


def test_an_activation_link(app, room, student, double_click):
    newcomer = Person(app)
    ends = double_click(newcomer, newcomer.get(password_link(room.owner, student.id)), {"password": PASSWORD})
    assert ends[1].request.path == room.url


def test_an_invitation(room, double_click):
    ends = double_click(room.instructor, room.instructor.get(f"{room.url}/people"), {}, "[action$=invitations]")
    assert link_on(ends[0]) == link_on(ends[1]) and count(OneTimeLink) == 1
    assert link_on(ends[0]).rpartition("/")[2] not in repr(db.session.execute(Receipt.__table__.select()).all())


def test_a_form_that_was_changed_is_another_request(room):
    page = room.instructor.get(f"{room.url}/settings/copy")
    for name in ("2027", "2028"):
        room.instructor.fill(page, {"name": name})
    assert count(Course) == 3


def test_the_next_person_at_the_computer_gets_no_replay(room):
    page = room.instructor.get(f"{room.url}/people")
    room.instructor.submit(page, "[action$=invitations]")
    room.instructor.post("/logout")
    assert not soup(room.instructor.submit(page, "[action$=invitations]")).select("#link")
