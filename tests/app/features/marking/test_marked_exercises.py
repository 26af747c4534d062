import base64
import io
import json
import re
import sys
from datetime import timedelta
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.jobs.models import Job
from app.domain.content.snapshots import store
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership, Role
from app.domain.courses.setup.copying import copy_course
from app.domain.courses.setup.lessons import add_lesson
from app.domain.work.answers.models import Answer, Mark
from app.domain.work.attempts.models import Attempt, AttemptMember
from app.domain.work.submissions import marked_part
from app.domain.work.submissions.models import CodeSubmission, HandIn, Result, SentFile
from app.features.api import tokens
from app.features.api.client.exercise import multipart, notebook_for_marking
from app.features.api.models import Scope
from app.features.marking.queue import Queue
from app.features.study.agenda import news
from grading.lessons import load_lesson
from grading.text import LessonError
from tests.support.coursework import program
from tests.support.exercise_folders import write_lesson
from tests.support.notebooks import DOT, code, notebook, prose, shown
from tests.support.school import Person, logged, soup, text_of
from tests.support.timed_exams import TimedExam

SOLVER = "def fit_soft_margin(X, y, C):\n    return {}\n"
CRITERIA = {"share": "40", "text-+0-en": "Explains $C$", "text-+1-en": "Plots the margin", "points-+1": "3"}


def report(text, variant=1):
    return notebook(prose(text), code(SOLVER.format(variant), shown({"image/png": DOT})))


def count(model):
    return db.session.scalar(sa.select(sa.func.count()).select_from(model))


class Exercise:
    """The soft-margin exercise, with verdicts given by hand."""

    def __init__(self, room, item=None):
        self.room = room
        self.item = item or room.item("code", "soft-margin")
        self.url = f"{room.url}/exercises/{self.item.id}"
        self.rubric_url = f"{room.url}/marking/exercises/{self.item.id}/rubric"

    def change(self, fields, **options):
        return self.room.instructor.edit(self.rubric_url, fields, **options)

    def send(self, student, work, verdict=1.0, path=""):
        fields = {"code": work} if isinstance(work, str) else {"file": (io.BytesIO(work), "Iracema.ipynb")}
        page = student.post(self.url + path, fields)
        for new in db.session.scalars(sa.select(CodeSubmission).where(~CodeSubmission.result.has())).all():
            stored = {"score": verdict, "mistakes": [], "report": json.dumps({"score": verdict})}
            db.session.add(Result(submission_id=new.id, is_current=True, snapshot_id=new.snapshot_id, **stored))
        db.session.commit()
        return page

    @property
    def waiting(self):
        return Queue(self.item).waiting

    def sheet(self):
        return self.room.instructor.get(f"{self.room.url}/marking/questions/{self.item.id}/next")

    def mark(self, *numbers, page=None, **fields):
        ids = [self.item.marked_part["rubric"][number - 1]["id"] for number in numbers]
        return self.room.instructor.submit(page or self.sheet(), "#mark", {"criteria": ids, **fields})

    def grade(self, student):
        return self.room.grade(student, "code", "soft-margin")

    def panel(self, student):
        return text_of(student.get(self.url), "#marked-part")


@pytest.fixture
def exercise(room):
    exercise = Exercise(room)
    exercise.change(CRITERIA)
    return exercise


def test_from_a_notebook_to_a_score_of_two_parts(room, exercise):
    student = room.add(name="Iracema Alencar")
    assert re.search("40% of the score .* Explains .* 1 pt Plots the margin 3 pt", exercise.panel(student))
    exercise.send(student, SOLVER.format(0), 0.5)
    sent = report("Aluna: Iracema Alencar\n\nA margem é $2/w$.", 2)
    assert "These checks give 60% of the score" in text_of(exercise.send(student, sent, 0.25))
    grade = exercise.grade(student)
    assert (grade.status, grade.score, grade.used) == ("pending", None, 2)
    assert "Automatic checks 50% × 60% Marked part – Pending" in exercise.panel(student)
    assert "0 of 1 marked" in text_of(room.instructor.get(f"{room.url}/marking"))

    sheet = exercise.sheet()
    assert "Iracema" not in sheet.text and "Aluna: […]" in text_of(sheet, "#notebook")
    assert soup(sheet).select("#notebook math") and soup(sheet).select_one("#notebook img")["src"].endswith(DOT)
    original = room.instructor.get(soup(sheet).select_one("#notebook a")["href"])
    assert original.data == sent and "Iracema" not in original.headers["Content-Disposition"]
    exercise.mark(2, page=sheet, comment="Falta explicar C.")
    assert exercise.grade(student).score == pytest.approx(0.6 * 0.5 + 0.4 * 0.75)
    assert re.search("Marked part 75% .* Not met .* Falta explicar C", exercise.panel(student))
    assert [event.kind for event in news(room.transcript(student), student.id)] == ["marked"]

    own = student.get(soup(student.get(exercise.url)).select_one("#marked-part a[href*=files]")["href"])
    assert "Aluna: Iracema Alencar" in text_of(own)
    assert room.add().get(own.request.path).status_code == 404
    assert room.add().get(own.request.path + "/original").status_code == 404


def test_new_prose_uses_no_attempt_and_no_mark_is_lost_or_moved(room, student, exercise):
    room.item("code", "soft-margin", attempts=1)
    exercise.send(student, report("Primeira"))
    stale = exercise.sheet()
    for _twice in range(2):
        exercise.send(student, report("Segunda"))
    refused = exercise.mark(1, 2, page=stale)
    assert refused.status_code == 409 and "Segunda" in text_of(refused) and count(Mark) == 0
    exercise.mark(2, comment="Bom.")

    other_plots = report("Terceira", "other")
    assert "no attempts left" in text_of(exercise.send(student, other_plots))
    assert "It used no attempt" in text_of(exercise.send(student, other_plots, path="/marked-part"))
    grade = exercise.grade(student)
    assert (grade.score, grade.may_rise, grade.used, count(SentFile)) == (pytest.approx(0.9), True, 1, 3)
    assert len(exercise.waiting) == 1 and "Its code differs" in text_of(exercise.sheet())
    exercise.mark(1)
    assert exercise.grade(student).score == pytest.approx(0.9) and not exercise.grade(student).may_rise

    first = db.session.scalars(sa.select(Mark).filter_by(comment="Bom.")).one()
    exercise.mark(page=room.instructor.get(f"{room.url}/marking/answers/{first.answer_id}"))
    assert exercise.grade(student).score == pytest.approx(0.7)


def test_code_alone_displaces_no_notebook_unless_the_student_chooses_it(student, exercise):
    exercise.send(student, report("Texto"))
    exercise.send(student, SOLVER.format(2))
    assert "Texto" in text_of(exercise.sheet(), "#notebook")
    student.submit(student.get(exercise.url), "#marked-part form:has([name=chosen])")
    assert len(exercise.waiting) == 1 and "return 2" in text_of(exercise.sheet())
    exercise.send(student, SOLVER.format(3))
    assert len(exercise.waiting) == 1 and "return 3" in text_of(exercise.sheet())


def test_each_part_is_late_by_its_own_time_and_a_regrade_leaves_the_mark(room, student, exercise):
    exercise.send(student, report("A tempo"))
    room.item("code", "soft-margin", closes_at=utcnow(), late_days=1, late_penalty=0.5)
    exercise.send(student, report("Atrasado"))
    exercise.mark(1, 2)
    assert exercise.grade(student).score == pytest.approx(0.6 + 0.4 * 0.5) and exercise.grade(student).late
    student.submit(student.get(exercise.url), "#marked-part form:has([name=chosen])")
    exercise.mark(2)
    assert exercise.grade(student).score == pytest.approx(0.9) and not exercise.grade(student).late
    db.session.execute(sa.update(Result).values(score=0.5))
    assert exercise.grade(student).score == pytest.approx(0.6) and not exercise.waiting

    room.item("code", "soft-margin", closes_at=utcnow() - timedelta(days=2))
    for path in ("", "/marked-part"):
        assert "This has closed" in text_of(exercise.send(student, report("Tarde demais"), path=path))
    assert count(SentFile) == 2


def test_adding_changing_and_removing_it_are_confirmed_and_keep_the_marks(room, student):
    exercise, other = Exercise(room), room.add()
    exercise.send(student, report("Antes"))
    exercise.send(student, SOLVER.format(2))
    exercise.send(other, SOLVER.format(3), 0.5)

    def confirmed(fields):
        page = exercise.change(fields, confirm=False)
        assert student.user.name in text_of(page) and soup(page).select("#grade-changes")
        room.instructor.confirm(page)
        return exercise.grade(student).score

    assert "At least one criterion" in text_of(exercise.change({"share": "40"}))
    assert confirmed(CRITERIA) is None
    by_author = {entry.authors[0].id: entry.id for entry in exercise.waiting}
    assert by_author.keys() == {student.id, other.id}
    sheet = room.instructor.get(f"{room.url}/marking/answers/{by_author[student.id]}")
    assert "Antes" in text_of(sheet)
    exercise.mark(1, page=sheet)
    first, second = (criterion["id"] for criterion in exercise.item.marked_part["rubric"])
    stale = room.instructor.get(exercise.rubric_url)
    assert confirmed({"share": "100"}) == 0.25
    assert room.instructor.fill(stale, {"share": "10"}).status_code == 409
    assert confirmed({f"text-{second}-en": ""}) == 1
    assert confirmed({f"text-{first}-en": "Reworded", "text-+0-en": "New"}) == 0.5
    assert confirmed({"remove": ""}) == 1 and exercise.grade(other).score == 0.5
    assert confirmed({"share": "50"}) == 0.75
    assert [0.4, 1] in [entry.changes.get("marked_share") for entry in logged("rubric-changed")]
    assert room.add(Role.ASSISTANT).get(exercise.rubric_url).status_code == 403


def test_closing_the_term_waits_and_full_marks_fill_only_the_marked_part(room, student, exercise):
    exercise.send(student, report("Texto"), 0.5)
    page = room.instructor.get(f"{room.url}/closing")
    assert "Answers that wait for a mark" in text_of(page)
    room.instructor.submit(page, "form[action*='unmarked'][action*='credit']")
    assert exercise.grade(student).score == pytest.approx(0.7)


def test_no_machine_is_offered_or_sent_the_code(room, student, exercise):
    exercise.send(student, report("Texto"))
    queue = f"{room.url}/marking/questions/{exercise.item.id}"
    assert not re.search("uggest|anguage model", text_of(room.instructor.get(f"{queue}?show=language-model")))
    exercise.sheet()
    assert room.instructor.post(f"{queue}/language-model").status_code == 404
    assert db.session.scalars(sa.select(Job.task).where(Job.task.in_(["learn-marks", "language-model"]))).all() == []


def test_a_team_is_marked_once_and_a_former_partner_changes_nothing(room, exercise):
    ana, bia = room.add(name="Anastácia Lins"), room.add(name="Bianca Prates")
    room.item("code", "soft-margin", team_size=2)
    db.session.add(Attempt(item_id=exercise.item.id, members=[AttemptMember(user_id=one.id) for one in (ana, bia)]))
    exercise.send(ana, report("Rascunho"))
    exercise.send(bia, report("De Anastácia Lins e Bianca Prates"))
    assert len(exercise.waiting) == 1 and not re.search("Anastácia|Bianca", exercise.sheet().text)
    exercise.mark(2)
    assert [exercise.grade(one).score for one in (ana, bia)] == pytest.approx([0.9, 0.9])
    assert [event.kind for event in news(room.transcript(ana), ana.id)] == ["marked"]

    db.session.execute(sa.delete(AttemptMember).filter_by(user_id=bia.id))
    exercise.send(bia, report("Só minha"))
    exercise.mark(1, 2)
    assert [exercise.grade(one).score for one in (ana, bia)] == pytest.approx([0.9, 1])
    assert ana.get(f"{room.url}/files/{db.session.scalar(sa.func.max(SentFile.id))}").status_code == 404


def test_export_merging_copying_and_erasure_cover_it(room, student, exercise):
    second = room.add()
    exercise.send(second, report("Outra conta"))
    exercise.mark(2, comment="Bom.")
    exercise.send(student, report("Esta conta"))
    room.instructor.send(f"{room.url}/people/{student.id}/merge?other={second.id}", {"other": second.id})
    assert exercise.grade(student).score == pytest.approx(0.9) and "Esta conta" in text_of(exercise.sheet())

    records = json.loads(room.instructor.post(f"{room.url}/people/{student.id}/export").data)["records"]
    files = [base64.b64decode(file["content"], validate=True) for file in records["sent_files"]]
    assert files == [report("Outra conta"), report("Esta conta")] and records["marks"][0]["comment"] == "Bom."
    copy = copy_course(room.owner, "Próximo", 180).course
    copied = db.session.scalars(sa.select(Item).filter_by(course_id=copy.id, slug="soft-margin")).one()
    assert copied.marked_part == exercise.item.marked_part

    room.instructor.post(f"{room.url}/people/{student.id}/erasure", {"confirmation": student.user.name})
    assert [count(model) for model in (SentFile, HandIn, Answer, Mark)] == [0, 0, 0, 0]


def test_the_api_keeps_a_notebook_sent_as_the_file_or_beside_the_code(room, student, exercise, monkeypatch, capsys):
    script = Person(room.app)
    secret = tokens.issue(db.session.get(Membership, (room.course.id, student.id)), Scope.SUBMIT, "Teste")
    script.client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {secret}"

    def send(**files):
        fields = {name: (io.BytesIO(content), "a") for name, content in files.items()}
        return script.post(f"/api/v1{exercise.url}/submissions", fields).status_code

    assert send(file=report("Arquivo")) == 201 and "Arquivo" in text_of(exercise.sheet())
    assert send(file=SOLVER.format(2).encode(), notebook=b'{"cells": [') == 422
    assert script.get(f"/api/v1{exercise.url}").json["marked_share"] == 0.4
    assert notebook_for_marking() == b"" and "only code goes from here" in capsys.readouterr().out
    colab = SimpleNamespace(blocking_request=lambda *_, **__: {"ipynb": json.loads(report("Ao lado", 2))})
    monkeypatch.setitem(sys.modules, "google.colab._message", colab)  # a stand-in for its front end
    body, content_type = multipart("notebook.py", SOLVER.format(2).encode(), notebook_for_marking())
    assert (
        script.client.post(f"/api/v1{exercise.url}/submissions", data=body, content_type=content_type).status_code
        == 201
    )
    assert "Ao lado" in text_of(exercise.sheet())


def test_bad_files_and_too_many_are_refused_and_scores_read_none(student, exercise, monkeypatch, statements):
    def refusal(content):
        return text_of(exercise.send(student, content, path="/marked-part"), ".tone-bad")

    assert refusal(report("Cedo")) == "Send your work for grading first."
    exercise.send(student, report("Texto"))
    assert refusal(SOLVER.encode()) == "Choose a notebook or a zip."
    assert "notebook" in refusal(report("Cortado")[:-9])
    monkeypatch.setattr(marked_part, "MAX_FILES", 1)
    assert "already sent 1 files" in refusal(report("Mais um"))
    exercise.send(student, report("Nova tentativa", 2))
    assert count(SentFile) == 2

    statements.clear()
    student.get(exercise.url)
    for page in ("grades", "marking", f"marking/questions/{exercise.item.id}"):
        assert exercise.room.instructor.get(f"{exercise.room.url}/{page}").status_code == 200
    assert statements and not any("sent_files.content" in sql or "sent_files_1.content" in sql for sql in statements)


def test_a_course_follows_its_lessons_marked_part_until_somebody_has_sent_work(room, student, tmp_path):
    def lesson(share):
        settings = f"examples = ['f(1)']\nmarked_share = {share}\n[[criterion]]\nid = 'a'\ntext = 'Explains'"
        return load_lesson(write_lesson(tmp_path, {"solution.py": "def f(x):\n    return x"}, settings))

    def share_after_edit(share):
        earlier, item.snapshot_id = item.snapshot_id, store(lesson(share).exercises[0])
        item.type.on_new_version(item, earlier)
        return item.marked_part["share"]

    with pytest.raises(LessonError, match="needs a marked_share"):
        lesson(0)
    add_lesson(room.course, lesson(0.2))
    item = db.session.scalars(sa.select(Item).filter_by(lesson_id="week")).one()
    assert item.marked_part == {"share": 0.2, "rubric": [{"id": "a", "text": {"en": "Explains"}, "points": 1}]}
    assert share_after_edit(0.5) == 0.5
    program(item, student, 1)
    assert share_after_edit(0.9) == 0.5


def test_in_an_exam_the_mark_waits_for_the_release(room, student):
    exam = TimedExam(room, "code/soft-margin/")
    exercise = Exercise(room, exam.question("code/soft-margin/"))
    exercise.change(CRITERIA)
    exam.begin(student)
    exercise.send(student, report("Na prova"))
    exam.hand_in(student)
    exercise.mark(2, comment="Sigilo.")
    room.instructor.post(f"{exam.url}/room/students/{student.id}/reopen")
    assert "Sigilo" not in exercise.panel(student) and "75%" not in exercise.panel(student)
    exam.hand_in(student)
    assert student.get(f"{room.url}/files/{db.session.scalar(sa.select(SentFile.id))}").status_code == 404
    assert exam.grade(student).score == pytest.approx(0.9)
    exam.release()
    assert "Sigilo." in exercise.panel(student)
