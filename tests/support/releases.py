"""Record a release's database and grades, which every later release must read alike.

python -m tests.support.releases
"""

import io
import json
import tempfile
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path

import sqlalchemy as sa

from app.core.database import Base, db, utcnow
from app.core.jobs.models import Lane
from app.core.settings import Settings
from app.domain.content.snapshots import lessons, question_of
from app.domain.courses.items.listing import course_items
from app.domain.courses.members.enrolment import student_user_ids, students_of
from app.domain.courses.members.models import Course
from app.domain.courses.members.sections import add_section
from app.domain.courses.rules.changing import adjust, set_rules, set_section_dates
from app.domain.courses.setup.lessons import item_key
from app.domain.grades.formula.outside import columns_of
from app.domain.grades.gradebook.book import gradebook
from app.domain.identity.models import User
from app.domain.work.answers.models import Answer, Draft
from app.domain.work.submissions.models import CodeSubmission
from app.features.backups.files import back_up
from app.features.defence.queries import defence_of, sittings_of
from app.features.demo.simulation import Simulation
from app.features.live.steps import LivePause
from app.web.factory import create_app, prepare
from grading.runner import Grader
from tests.support.authoring import zipped_example
from tests.support.coursework import vote
from tests.support.notebooks import DOT, code, notebook, prose, shown
from tests.support.school import PASSWORD, Classroom, Person, run_jobs, soup
from tests.support.solvers import GEOMETRY, WRONG_STEP
from tests.support.teams import TeamExercise
from tests.support.timed_exams import TimedExam

RELEASES = Path(__file__).parent.parent / "releases"


def every_grade(now: datetime):
    return {
        f"course {course.id}, student {student}": {
            "total": transcript.total,
            "provisional": transcript.provisional,
            "items": " ".join(
                f"{item}:{grade.status}:{transcript.points(item)}:{grade.used}"
                for item, grade in sorted(transcript.grades.items())
            ),
        }
        for course in db.session.scalars(sa.select(Course))
        for student, transcript in gradebook(course, now=now).items()
    }


def row_counts():
    count = sa.select(sa.func.count())
    return {table.name: db.session.scalar(count.select_from(table)) for table in Base.metadata.sorted_tables}


def _use_every_rule(instructor, now):
    items = {(item.kind, item.slug): item for item in course_items(instructor.course)}
    students = sorted(db.session.scalars(student_user_ids(instructor.course_id)))
    late = {"closes_at": now - timedelta(days=6), "late_days": 5, "late_penalty": 0.25}
    set_rules(instructor, dict.fromkeys([items["code", "kernels"], items["block", "1"], items["open", "1"]], late))
    adjust(instructor, items["code", "kernels"], students[1], {"extra_days": 3}, "Extension")
    adjust(instructor, items["code", "svr"], students[2], {"override": 0.65}, "Appeal")
    adjust(instructor, items["block", "2"], students[3], {"excused": True}, "Absence")

    block = items["block", "3"]
    first, second, *_ = question_of(block.snapshot_id).parts
    block.corrections = {first.fingerprint: None, second.fingerprint: not second.key}
    question = items["open", "2"]
    criterion = question_of(question.snapshot_id).rubric[0]
    question.corrections = {criterion.id: {"text": criterion.text, "points": 3}}
    db.session.add(Draft(item_id=question.id, user_id=students[0], text="Ação ≥ reação", saved_at=now))

    live, lecture = items["block", "5"], LivePause([items["open", "5"], items["block", "5"]], None)
    db.session.execute(sa.delete(Answer).filter_by(item_id=live.id))
    for number in (1, 2):
        lecture.open_round(instructor, number)
        for position, student in enumerate(students[number:]):
            wrong = [] if position % (number + 1) else [0]
            vote(live, db.session.get_one(User, student), wrong, live_round=number)
    lecture.reveal(instructor, counted_round=2)
    db.session.commit()


def _run_a_term(app, instructor, grader):
    """Sections, a formula, exams, a review, a defence, a token, and a lesson that is kept in the database."""
    course, url, staff = instructor.course, f"/courses/{instructor.course_id}", Person(app, instructor.user)
    students = sorted(db.session.scalars(student_user_ids(course.id)))
    items = {(item.kind, item.slug): item for item in course_items(course)}
    first, second = add_section(instructor, "Turma 01"), add_section(instructor, "Turma 02")
    set_section_dates(instructor, second, {items["code", "hinge"]: {"closes_at": utcnow() + timedelta(days=16)}})
    for student, place in zip(students, [first.id, second.id, first.id, second.id, first.id, "dropped"], strict=True):
        staff.fill(staff.get(f"{url}/people/{student}"), {"to": place}, "#enrolment")

    staff.post("/lessons", {"file": (io.BytesIO(zipped_example()), "lesson.zip")})
    staff.send("/lessons/nearest-neighbours/versions")
    staff.post(f"{url}/rules/lessons", {"lesson": "nearest-neighbours"})
    staff.post(f"{url}/token", {"name": "Planilha"})

    staff.post(f"{url}/defences/exercises/{items['code', 'geometry'].id}", {"way": "timed", "weight": 1, "minutes": 6})
    run_jobs(app, Lane.DIAGNOSES, grader)
    defence = defence_of(items["code", "geometry"])
    coder = Person(app, db.session.get_one(User, next(user for user in students[:-1] if sittings_of(defence, user))))
    page = coder.submit(coder.get(f"{url}/defences/{defence.id}"), "#defence form")
    coder.submit(page, "[data-defence]", {choice["name"]: 0 for choice in soup(page).select("input[type=radio]")})

    formula = {"pass_mark": "6", "make_up": "replaces", "step": "0.1", "category-3-drop": "1"}
    for number, (takes, weight) in enumerate({"outside": 60, "code": 30, "pauses": 10}.items(), 1):
        formula |= {f"category-{number}-{name}": takes for name in ("name", "takes")}
        formula[f"category-{number}-weight"] = weight
    staff.edit(f"{url}/final-grade", formula)
    exam, make_up = (column.id for column in columns_of(course))
    scores = {f"{exam}-{student}": score for student, score in zip(students, ["2", "7,5", "x", "4"], strict=False)}
    staff.fill(staff.get(f"{url}/outside"), scores | {f"{make_up}-{students[3]}": "8"}, "#scores")
    staff.post(f"{url}/outside/columns/{exam}/showing")
    staff.post(f"{url}/reviews", {"days": "7"})
    Person(app, db.session.get_one(User, students[1])).post(f"{url}/my-reviews/columns/{exam}", {"grounds": "A soma"})


class _Room(Classroom):
    """The simulated course, for the helpers that take a `Classroom`."""

    def __init__(self, app, owner):
        self.app, self.owner, self.course, self.lesson = app, owner, owner.course, "svm"
        self.instructor = Person(app, owner.user)
        self.url = f"/courses/{self.course.id}"


def _latest_report(room):
    return f"{room.url}/submissions/{db.session.scalar(sa.select(sa.func.max(CodeSubmission.id)))}"


def _work_on_code(room, first, second, third, grader):
    """A team's marked notebook, comments, a note, a request for help, a draft, practice and a daily penalty."""
    staff, team = room.instructor, TeamExercise(room, attempts=10)
    rubric = {"share": "40", "text-+0-en": "Explains $C$", "text-+1-en": "Plots the margin"}
    staff.edit(f"{room.url}/marking/exercises/{team.item.id}/rubric", rubric)
    team.assign(first, second)
    team.invite(third, first)
    sent = notebook(prose("A margem é $2/w$."), code(WRONG_STEP, shown({"image/png": DOT})))
    first.post(team.page, {"file": (io.BytesIO(sent), "smo.ipynb")})
    for lane in (Lane.VERDICTS, Lane.DIAGNOSES):
        run_jobs(room.app, lane, grader)
    staff.post(f"{_latest_report(room)}/comments", {"line": 25, "text": "Falta o rótulo"})
    second.post(f"{_latest_report(room)}/help", {"line": 25, "text": "Por quê?"})
    mark = {"criteria": team.item.marked_part["rubric"][0]["id"]}
    while soup(sheet := staff.get(f"{room.url}/marking/questions/{team.item.id}/next")).select("#mark"):
        assert staff.submit(sheet, "#mark", mark).status_code == 200
    mistake = soup(staff.get(f"{room.url}/dashboard/mistakes?lesson=svm")).select_one("main a[href*='of=']")
    staff.submit(staff.get(mistake["href"]), "#new-note", {"text": "Revejam o sinal"})
    third.post(f"{team.page}/draft", {"text": "alpha = ...\n", "stamp": "draft", "stamps": ""})

    room.item("code", "hard-margin", closes_at=utcnow() - timedelta(hours=1), late_days=0, late_penalty=0)
    room.upload(first, "hard-margin", "def fit_hard_margin(X, y):\n    return 0\n", practice="")
    daily = {"late_days": 10, "late_penalty": 0.1, "late_ceiling": 0.5}
    room.item("code", "platt", closes_at=utcnow() - timedelta(days=7), **daily)
    run_jobs(room.app, Lane.VERDICTS, grader)


def _sit_an_exam(room, first, second, grader):
    """A fixed exercise and a pool, with extra time for one student, handed in and released."""
    exam = TimedExam(room)
    exam.add("code/geometry/")
    exam.add("block/1/", "block/2/", "block/3/", count="2")
    exam.publish()
    exam.adjust(second, extra_minutes="20")
    for student in (first, second):
        exam.begin(student)
        for position, entry in enumerate(exam.paper(student)):
            if entry.is_exercise:
                student.post(f"{room.url}/exercises/{entry.item.id}", {"code": GEOMETRY})
            else:
                exam.answer(student, "/".join(item_key(entry.item)), right=student is first or position == 1)
        exam.hand_in(student)
    run_jobs(room.app, Lane.VERDICTS, grader)
    exam.release()


def record():
    database = RELEASES / f"{version('margem')}.db"
    with tempfile.TemporaryDirectory() as folder:
        prepare(settings := Settings(data=folder))
        with (app := create_app(settings)).app_context(), Grader() as grader:
            simulation = Simulation(lessons()["svm"], grader)
            simulation.run(6, PASSWORD)
            _use_every_rule(simulation.instructor, utcnow())
            _run_a_term(app, simulation.instructor, grader)
            room = _Room(app, simulation.instructor)
            first, second, third = (Person(app, student) for student in students_of(room.course)[:3])
            _work_on_code(room, first, second, third, grader)
            _sit_an_exam(room, first, second, grader)
            now = utcnow()
            expected = {"now": now.isoformat(), "rows": row_counts(), "grades": every_grade(now)}
            back_up(settings, database)
    database.with_suffix(".json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    record()
