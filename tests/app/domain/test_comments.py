"""Staff comment on lines, reuse their comments, and lose no text to a colleague."""

import json
from datetime import timedelta

import pytest

from app.core.database import db, utcnow
from app.domain.courses.members.models import Membership, Role
from app.domain.courses.rules.admission import rules_for
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.submissions.sharing import share
from app.domain.work.submissions.submitting import KEPT_PRECHECKS, submit_code
from tests.support.coursework import program, stored_comments
from tests.support.school import at_once, logged, soup, text_of

NOTEBOOK = "# %% [1]\nimport numpy\n\n# %% [3]\ndef fit(X):\n    return -b\n"


@pytest.fixture
def submission(room, student):
    return program(room.item("code", "soft-margin"), student, 0.5, source=NOTEBOOK)


def report(room, submission):
    return f"{room.url}/submissions/{submission.id}"


def remark(room, submission, text="O sinal de b", line=6, **fields):
    return room.instructor.post(f"{report(room, submission)}/comments", {"line": line, "text": text} | fields)


def test_a_comment_reaches_its_line_in_the_report_and_the_workbench(room, student, submission):
    assistant = room.add(Role.ASSISTANT, name="Monitora")
    page = assistant.get(report(room, submission))
    for _double_click in range(2):
        saved = assistant.submit(page, "#composer", {"line": "6", "text": "<b>Sinal</b>"})
    assert saved.request.path == report(room, submission) and len(logged("comment-written")) == 1

    home = student.get(room.url)
    assert "1 comment on your code" in text_of(home, "#new-comments")
    seen = student.get(soup(home).select_one("#new-comments a")["href"])
    card = text_of(seen, "#line-6 + .comment")
    assert "Monitora code cell 3, line 2" in card and "<b>Sinal</b>" in card
    assert "Staff left 1 comment" in text_of(seen) and not soup(seen).select(".listing :is(form, input)")
    workbench = student.get(f"{room.url}/exercises/{submission.item_id}")
    assert text_of(workbench, "#workbench-comments [data-line='6']").startswith("return -b Monitora")
    assert "1 comment on the code" in text_of(assistant.get(room.cell_url(student, submission.item)))
    assert "Sinal" not in room.add().get(room.url).text

    stored_comments()[0].written_at -= timedelta(days=8)
    home = student.get(room.url)
    assert "Sinal" not in home.text and "my-comments" in home.text
    assert "<b>Sinal</b>" in text_of(student.get(f"{room.url}/my-comments"))


def test_a_refused_comment_keeps_its_text(room, submission):
    for line, text in ((7, "Além do fim"), (-1, "Antes"), ("x", "Sem número"), (6, "x" * 2001), (6, " ")):
        refused = remark(room, submission, text, line)
        assert refused.status_code == 422 and text_of(refused, "#composer textarea") == text.strip()
        assert soup(refused).select_one("[name=line][checked]")["value"] == ("6" if line == 6 else "0")
    assert not stored_comments()
    assert remark(room, submission, next="//example.org").request.path.endswith("/comments")


def test_comments_are_offered_again_commonest_first(room, submission):
    other = program(submission.item, room.add(), 0.5, source=NOTEBOOK)
    for commented, text in ((submission, "Comum"), (other, "Comum"), (other, "Raro"), (other, "Engano")):
        page = remark(room, commented, text)
    room.instructor.submit(page, f"#comment-{stored_comments()[-1].id} form", {"delete": ""})
    remark(room, program(room.item("code", "hinge"), room.add(), 0, source=NOTEBOOK), "De outro exercício")
    offered = soup(room.instructor.get(report(room, submission))).select("[name=reuse]")
    assert [button["value"] for button in offered] == ["Comum", "Raro"]

    remark(room, submission, "Veja", reuse="Raro")
    remark(room, submission, "", reuse="Comum")
    assert [comment.text for comment in stored_comments()[-2:]] == ["Veja\n\nRaro", "Comum"]


def test_two_colleagues_lose_no_text(room, student, submission):
    first, second = room.instructor, room.add(Role.ASSISTANT)
    firsts_page, seconds_page = remark(room, submission), second.get(report(room, submission))
    firsts_page = first.submit(firsts_page, ".comment form", {"text": "Da primeira"})
    assert second.submit(seconds_page, ".comment form", {"text": "O sinal de b", "delete": ""}).status_code == 409
    stale = second.submit(seconds_page, ".comment form", {"text": "Da segunda"})
    assert stale.status_code == 409
    assert (text_of(stale, ".comment .typed"), text_of(stale, "details[open] textarea")) == (
        "Da primeira",
        "Da segunda",
    )

    first.submit(firsts_page, ".comment form", {"delete": ""})
    assert "Da primeira" not in student.get(report(room, submission)).text + student.get(room.url).text
    stale = second.submit(stale, ".comment form", {"text": "Da segunda"})
    assert stale.status_code == 409 and "Deleted comment" in text_of(stale, ".comment")
    second.fill(stale, selector=".comment form")
    card = text_of(student.get(report(room, submission)), ".comment")
    assert second.user.name in card and card.endswith("(edited) Da segunda")
    assert logged("comment-deleted")[0].changes["comment"] == ["Da primeira", None]

    form = soup(first.get(report(room, submission))).select_one(".comment form")
    version = {"version": form.select_one("[name=version]")["value"]}
    replies = at_once(*((person, form["action"], version | {"text": str(person.id)}) for person in (first, second)))
    assert sorted(reply.status_code for reply in replies) == [303, 409]


def test_a_partner_is_told_too(room, submission):
    partner = room.add()
    share(submission, partner.id)
    remark(room, submission)
    assert "O sinal de b" in text_of(partner.get(room.url), "#new-comments")
    assert "O sinal de b" in text_of(partner.get(report(room, submission)), ".comment")


def test_a_pre_check_with_comments_is_kept(room, student):
    item = room.item("code", "hinge")
    commented, plain, *_newer = (program(item, student, 0, use="precheck") for _ in range(KEPT_PRECHECKS + 1))
    remark(room, commented, line=0)
    member = db.session.get_one(Membership, (room.course.id, student.id))
    submit_code(member, rules_for(member, item), "", "pass", precheck=True)
    left = {row.id for row in db.session.query(CodeSubmission.id)}
    assert commented.id in left and plain.id not in left


def test_a_closed_term_takes_comments_and_an_archived_course_only_shows_them(room, submission):
    room.course.closed_at = utcnow()
    assert remark(room, submission).status_code == 200
    room.course.archived = True
    page = room.instructor.get(report(room, submission))
    assert "O sinal de b" in text_of(page, ".comment") and not soup(page).select(".listing form")
    assert "is archived" in text_of(remark(room, submission, "Tarde")) and len(stored_comments()) == 1


def test_comments_follow_a_merge_an_export_and_an_erasure(room, student, submission):
    remark(room, submission)
    student.post(f"{report(room, submission)}/help", {"line": 5, "text": "Por quê?"})
    kept = room.add()
    remark(room, program(submission.item, room.add(), 0, source=NOTEBOOK), "De outra pessoa")
    room.instructor.submit(room.instructor.get(f"{room.url}/people/{kept.id}/merge?other={student.id}"), "main form")
    seen = text_of(kept.get(report(room, submission)))
    assert "O sinal de b" in seen and "Your question is waiting" in seen

    records = json.loads(room.instructor.post(f"{room.url}/people/{kept.id}/export").data)["records"]
    assert [(row["line"], row["text"]) for row in records["comments"]] == [(6, "O sinal de b"), (5, "Por quê?")]
    room.instructor.post(f"{room.url}/people/{kept.id}/erasure", {"confirmation": kept.user.name})
    assert [comment.text for comment in stored_comments()] == ["De outra pessoa"]
    assert (
        len(logged("comment-written")) == 1
        and "No request is waiting" in room.instructor.get(f"{room.url}/reviews").text
    )


def test_code_that_could_not_be_graded_shows_its_comments(room, student):
    submission = program(room.item("code", "hinge"), student, source=NOTEBOOK, set_aside=True)
    remark(room, submission)
    assert "O sinal de b" in text_of(student.get(report(room, submission)), "#line-6 + .comment")
