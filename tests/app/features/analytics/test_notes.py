"""From a mistake on the dashboard, one note goes to all the students who made it."""

import json

import sqlalchemy as sa

from app.core.database import db, utcnow
from app.domain.content.snapshots import question_of
from app.domain.courses.members.models import Role
from app.domain.work.submissions.models import Result
from app.domain.work.submissions.sharing import share
from tests.support.coursework import program, stored_comments, vote
from tests.support.school import logged, soup, text_of


def slip(room, student):
    return program(room.item("code", "soft-margin"), student, 0.5, ["bias-sign"], source="w = 1\nb = -b\n")


def mistake_page(room, person=None, query=""):
    listed = (person or room.instructor).get(f"{room.url}/dashboard/mistakes?lesson=svm{query}")
    return (person or room.instructor).get(soup(listed).select_one("main a[href*='of=']")["href"])


def send(person, page, text="Revejam o sinal"):
    return person.submit(page, "#new-note", {"text": text})


def test_a_note_goes_once_to_the_chosen_section_and_later_to_the_others(room):
    morning = room.section("Manhã")
    ana, bia, right = room.add(name="Ana", section=morning), room.add(name="Bia"), room.add(section=morning)
    slip(room, ana)
    latest, _bias = slip(room, ana), slip(room, bia)
    program(latest.item, right, 1)
    cause = {"kind": "bias", "message": {"id": "mistake:bias-sign"}, "lines": [2]}
    stored = json.dumps({"score": 0.5, "cause": cause})
    db.session.execute(sa.update(Result).filter_by(submission_id=latest.id).values(report=stored))

    page = mistake_page(room, query=f"&section={morning.id}")
    assert text_of(page, "#new-note details") == "Who gets it (1) · Manhã Ana"
    assert send(room.instructor, page, " ").status_code == 422
    assert all("sent to 1 student" in text_of(send(room.instructor, page)) for _double_click in range(2))
    assert [(note.user_id, note.submission_id, note.line) for note in stored_comments()] == [(ana.id, latest.id, 2)]
    assert "Revejam o sinal" in text_of(ana.get(room.url), "#new-comments")
    assert "Revejam o sinal" in text_of(ana.get(f"{room.url}/submissions/{latest.id}"), "#line-2 + .note")

    page = mistake_page(room)
    assert "Sent to 1 student" in text_of(page, ".sent-note") and "to 1 more student" in text_of(page, ".sent-note")
    page = room.instructor.submit(page, ".sent-note form")
    assert "Sent to 2 students" in text_of(page, ".sent-note") and "more student" not in text_of(page)
    assert "has it already" in text_of(send(room.instructor, page))
    assert len(logged("note-sent")) == 2 and "Revejam" not in right.get(room.url).text

    exported = json.loads(room.instructor.post(f"{room.url}/people/{bia.id}/export").data)
    assert [row["text"] for row in exported["records"]["comments"]] == ["Revejam o sinal"]
    room.instructor.post(f"{room.url}/people/{bia.id}/erasure", {"confirmation": "Bia"})
    page = room.instructor.submit(mistake_page(room), ".sent-note form[action$=withdrawal]")
    assert "Sent to 1 student" in text_of(page, ".sent-note") and "Note withdrawn" in text_of(page, ".sent-note")
    assert "Revejam" not in ana.get(room.url).text + ana.get(f"{room.url}/submissions/{latest.id}").text


def test_nothing_is_sent_unseen_after_a_colleagues_note_or_to_a_new_student(room, student):
    slip(room, student)
    assistant = room.add(Role.ASSISTANT)
    page = mistake_page(room, assistant)
    send(room.instructor, mistake_page(room))
    page = send(assistant, page, "O meu")
    assert page.status_code == 409 and "Revejam o sinal" in text_of(page, ".sent-note")
    slip(room, room.add())
    page = assistant.fill(page, selector="#new-note")
    assert page.status_code == 409 and text_of(page, "#new-note textarea") == "O meu"
    assert "sent to 2 students" in text_of(assistant.fill(page, selector="#new-note"))


def test_a_team_sees_a_note_about_a_symptom_once(room, student):
    partner, submission = room.add(), program(room.item("code", "soft-margin"), student, 0, source="pass")
    share(submission, partner.id)
    db.session.execute(sa.update(Result).values(symptom="feasible timeout"))
    assert "sent to 2 students" in text_of(send(room.instructor, mistake_page(room)))
    assert len(soup(partner.get(f"{room.url}/submissions/{submission.id}")).select(".note")) == 1
    assert text_of(partner.get(room.url)).count("Revejam") == 1


def test_a_note_about_a_question_goes_only_where_the_key_is_out(room, student):
    block = room.item("block", hold_key=True)
    vote(block, student, wrong=[0])
    path = f"{room.url}/dashboard/misconceptions?statement={block.id}:{question_of(block.snapshot_id).parts[0].id}"
    page = room.instructor.get(path)
    assert "cannot go to 1 student" in text_of(page, "#note") and not soup(page).select("#new-note")
    room.instructor.post(path, {"text": "É falsa"})
    assert not stored_comments()

    room.item("block", released_at=utcnow())
    assert "sent to 1 student" in text_of(send(room.instructor, room.instructor.get(path), "É falsa"))
    pages = (room.url, room.pause_url(), f"{room.url}/my-comments")
    assert all("É falsa" in text_of(student.get(page)) for page in pages)
    room.item("block", released_at=None)
    assert not any("É falsa" in student.get(page).text for page in pages)
