"""What the editor holds, its drafts, and comparing versions."""

import io
import json

import pytest
import sqlalchemy as sa

from app.core.database import db
from app.domain.work.answers.models import Draft
from app.domain.work.submissions.models import CodeSubmission
from app.features.workbench.diffs import hunks
from grading.runner import MAX_CODE_BYTES
from tests.support.school import soup, text_of

CODE = "def fit_soft_margin(X, y, C):\n    return {}\n"


@pytest.fixture
def url(room):
    return f"{room.url}/exercises/{room.item('code', 'soft-margin').id}"


def code_in(page):
    return soup(page).select_one("textarea[name=code]").text.removeprefix("\n")


def autosave(student, url, text, stamp, stamps=""):
    return student.post(f"{url}/draft", {"text": text, "stamp": stamp, "stamps": stamps})


def switch(student, url, version, **fields):
    page = student.get(url)
    return student.post(
        f"{url}/version",
        {field["name"]: field["value"] for field in soup(page).select("#workbench [type=hidden]")}
        | {"code": code_in(page).replace("\n", "\r\n"), "use": version, **fields},
    )


def earlier_drafts(page):
    return [db.session.get(Draft, int(button["value"])) for button in soup(page).select("#earlier-code button")]


def test_the_starter_is_shown_and_costs_no_attempt(room, student, url):
    page = student.get(url)
    assert code_in(page) == student.get(f"{url}/starter.py").text
    refused = student.submit(page, "#workbench", {"code": code_in(page).replace("\n", "\r\n")})
    assert "still the starter" in text_of(refused)
    assert room.grade(student, "code", "soft-margin").used == 0


def test_a_draft_keeps_its_whitespace_and_is_not_overwritten_by_a_delayed_one(student, url):
    text = "\n\n  x = '</textarea>'  \n\tpass\n\n"
    autosave(student, url, text, "a.2")
    autosave(student, url, "x", "a.1")
    assert code_in(student.get(url)) == text
    assert autosave(student, url, "#" * (MAX_CODE_BYTES + 1), "a.3").status_code == 409
    autosave(student, url, "#" * MAX_CODE_BYTES, "a.4")
    assert len(code_in(student.get(url))) == MAX_CODE_BYTES


def test_two_devices_both_keep_their_code(student, url):
    assert autosave(student, url, "laptop", "a.1").status_code == 204
    reply = autosave(student, url, "phone", "b.1")
    assert "another device" in reply.text
    page = student.get(url)
    assert code_in(page) == "laptop"
    page = switch(student, url, soup(page).select(".other-draft button")[1]["value"])
    assert code_in(page) == "phone" and not soup(page).select(".other-draft")
    assert [draft.text for draft in earlier_drafts(page)] == ["laptop"]


def test_starting_again_loses_nothing_even_without_scripts(student, url):
    starter = code_in(student.get(url))
    page = switch(student, url, "starter", code="mine\r\n  too")
    assert code_in(page) == starter and not soup(page).select(".other-draft")
    (kept,) = earlier_drafts(page)
    assert code_in(switch(student, url, kept.id)) == "mine\n  too"


def test_a_later_upload_takes_the_place_of_a_draft_which_stays_within_reach(student, url):
    autosave(student, url, "typed", "a.1")
    cells = [{"cell_type": "markdown", "source": "Prose"}, {"cell_type": "code", "source": CODE.format(1)}]
    notebook = json.dumps({"cells": cells}).encode()
    student.post(url, {"file": (io.BytesIO(notebook), "mine.ipynb")})
    page = student.get(url)
    assert CODE.format(1).strip() in code_in(page) and "cell_type" not in code_in(page)
    assert "exactly this code" in text_of(student.submit(page, "#workbench", {"code": code_in(page)}))
    (kept,) = earlier_drafts(student.get(url))
    assert code_in(switch(student, url, kept.id)) == "typed"
    assert "return 1" in code_in(switch(student, url, "file", file=(io.BytesIO(notebook), "mine.ipynb")))
    page = switch(student, url, "file", code="last", file=(io.BytesIO(b"%PDF-1.7"), "mine.pdf"))
    assert code_in(page) == "last" and "PDF" in text_of(page, "[role=alert]")


def test_sending_files_leaves_no_drafts(student, url):
    for value in (1, 2):
        page = student.get(url)
        file = (io.BytesIO(CODE.format(value).encode()), "mine.py")
        student.submit(page, "#workbench", {"code": code_in(page).replace("\n", "\r\n"), "file": file})
    assert code_in(student.get(url)) == CODE.format(2)
    assert not db.session.scalars(sa.select(Draft)).all()


def test_refused_code_is_kept(student, url):
    assert student.submit(student.get(url), "#workbench", {"code": "x = 1"}).status_code == 422
    assert code_in(student.get(url)) == "x = 1"


def test_submissions_are_opened_and_compared_by_their_author_and_staff_alone(room, student, url):
    for value in (1, 2):
        room.upload(student, "soft-margin", CODE.format(value))
    first, second = db.session.scalars(sa.select(CodeSubmission.id).order_by(CodeSubmission.id))
    autosave(student, url, CODE.format("'<b>'"), "a.1")
    assert code_in(student.get(f"{url}?submission={first}")) == CODE.format(1)
    assert code_in(student.get(url)) == CODE.format("'<b>'")

    def changes(person, query):
        page = person.get(f"{url}/compare?old=submission-{first}{query}")
        return page.status_code, [line.text.strip() for line in soup(page).select("del code, ins code")]

    assert changes(student, "") == (200, ["return 1", "return '<b>'"])
    assert changes(student, f"&new=submission-{second}") == (200, ["return 1", "return 2"])
    assert changes(room.instructor, f"&student={student.id}") == (200, ["return 1", "return 2"])
    latest = room.instructor.get(f"{url}/compare?old=submission-{second}&student={student.id}")
    assert [line.text.strip() for line in soup(latest).select("del code, ins code")] == ["return 1", "return 2"]
    assert changes(room.instructor, f"&student={student.id}&new=editor")[0] == 404
    classmate = room.add()
    assert changes(classmate, f"&student={student.id}")[0] == 404
    assert classmate.get(f"{url}?submission={first}").status_code == 404
    assert student.get(f"{url}?submission={10**30}").status_code == 404
    other = f"{room.url}/exercises/{room.item('code', 'hinge').id}"
    assert student.get(f"{other}?submission={first}").status_code == 404


def test_either_of_two_tabs_drafts_is_compared_with_the_other(student, url):
    autosave(student, url, CODE.format(1), "a.1")
    autosave(student, url, CODE.format(2), "b.1")
    for draft_id in db.session.scalars(sa.select(Draft.id)).all():
        page = student.get(f"{url}/compare?old=draft-{draft_id}")
        assert {line.text.strip() for line in soup(page).select("del code, ins code")} == {"return 1", "return 2"}


def test_a_diff_shows_changes_with_three_lines_around_them():
    old = [str(number) for number in range(1, 21)]
    new = ["new", *old[:11], *old[12:]]
    assert hunks("\n".join(old), "\n".join(new) + "\n") == [
        [(None, 1), (1, 2), (2, 3), (3, 4)],
        [(9, 10), (10, 11), (11, 12), (12, None), (13, 13), (14, 14), (15, 15)],
    ]
    assert hunks("a\na", "a\na\na") == [[(1, 1), (2, 2), (None, 3)]]
    assert hunks("a", "a") == []
    many = [str(number) for number in range(1000)]
    (whole,) = hunks("\n".join(many), "\n".join(reversed(many)))
    assert len(whole) == 2000
