"""The code that is left in the editor when an attempt ends."""

import io
from datetime import timedelta

import pytest

from app.core.database import db
from app.core.jobs.models import Lane
from app.domain.work.submissions.marked_part import hand_ins_of
from app.domain.work.submissions.models import Result
from app.domain.work.submissions.submitting import submissions_of
from tests.support.school import make_jobs_due
from tests.support.teams import new_code
from tests.support.timed_exams import TimedExam

CODE = "code/soft-margin/"
FIRST, SECOND = new_code("first"), new_code("second")


class Editor:
    """One student's editor, in an exam whose exercise has a marked part. Each action takes a minute."""

    def __init__(self, room, student, clock, work_off):
        self.student, self.clock, self.work_off = student, clock, work_off
        self.exam = TimedExam(room, CODE)
        self.item = self.exam.question(CODE)
        self.url = f"{room.url}/exercises/{self.item.id}"
        rubric = {"share": "40", "text-+0-en": "Is clear"}
        room.instructor.edit(f"{room.url}/marking/exercises/{self.item.id}/rubric", rubric)
        self.exam.begin(student)

    def post(self, path, fields):
        self.clock.shift(timedelta(minutes=1))
        assert self.student.post(self.url + path, fields, follow_redirects=False).status_code < 400
        for sent in submissions_of(self.item, self.student.id):
            if sent.result is None:
                verdict = {"score": 0.5, "mistakes": [], "report": '{"score": 0.5}', "snapshot_id": sent.snapshot_id}
                db.session.add(Result(submission_id=sent.id, is_current=True, **verdict))

    def type(self, code, stamp="a.1"):
        self.post("/draft", {"text": code, "stamp": stamp})

    def upload(self, source, **editor):
        self.post("", {"file": (io.BytesIO(source.encode()), "svm.py"), **editor})

    def marked_at_the_end(self):
        self.exam.hand_in(self.student)
        make_jobs_due()
        self.work_off(Lane.CHORES)
        return hand_ins_of(self.item, self.student.id)[0].submission.source


@pytest.fixture
def editor(room, student, clock, work_off):
    return Editor(room, student, clock, work_off)


@pytest.mark.parametrize("beside_the_file", [{}, {"code": FIRST, "stamp": "a.1", "stamps": ""}])
def test_a_file_that_was_sent_after_the_draft_is_marked(editor, student, beside_the_file):
    editor.type(FIRST)
    editor.upload(SECOND, **beside_the_file)
    assert editor.marked_at_the_end() == SECOND
    assert editor.exam.grade(student).with_full_mark == pytest.approx(0.7)


def test_a_draft_that_was_typed_after_the_file_is_marked(editor):
    editor.upload(FIRST)
    editor.type(SECOND)
    assert editor.marked_at_the_end() == SECOND


def test_a_draft_that_was_already_sent_leaves_the_students_choice_alone(editor, student):
    editor.upload(FIRST)
    editor.upload(SECOND)
    editor.type(SECOND)
    editor.post("/marked-part/choice", {"chosen": f"{submissions_of(editor.item, student.id)[-1].id}-"})
    assert editor.marked_at_the_end() == FIRST


def test_the_starter_displaces_no_work(editor):
    editor.upload(FIRST)
    editor.post("/version", {"use": "starter", "code": FIRST})
    assert editor.marked_at_the_end() == FIRST


def test_code_is_collected_after_a_release_was_taken_back(room, editor):
    editor.type(FIRST)
    editor.exam.release()
    room.instructor.edit(f"{editor.exam.url}/settings", {"released_at": ""})
    editor.type(SECOND, "a.2")
    assert editor.marked_at_the_end() == SECOND


def test_code_beyond_the_attempts_is_collected_and_can_be_queued_again(room, student, editor):
    editor.item.rules.attempts = 1
    editor.upload(FIRST)
    editor.type(SECOND)
    assert editor.marked_at_the_end() == SECOND
    collected = submissions_of(editor.item, student.id)[0]
    collected.set_aside = True
    room.instructor.post(f"{room.url}/submissions/{collected.id}/retry")
    assert not collected.set_aside
