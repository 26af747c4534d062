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
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Course
from app.domain.courses.members.sections import add_section
from app.domain.courses.rules.changing import adjust, set_rules, set_section_dates
from app.domain.grades.formula.outside import columns_of
from app.domain.grades.gradebook.book import gradebook
from app.domain.identity.models import User
from app.domain.work.answers.models import Answer, Draft
from app.features.backups.files import back_up
from app.features.defence.queries import defence_of, sittings_of
from app.features.demo.simulation import Simulation
from app.features.live.steps import LivePause
from app.web.factory import create_app, prepare
from grading.runner import Grader
from tests.support.authoring import zipped_example
from tests.support.coursework import vote
from tests.support.school import PASSWORD, Person, run_jobs, soup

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


def record():
    database = RELEASES / f"{version('margem')}.db"
    with tempfile.TemporaryDirectory() as folder:
        prepare(settings := Settings(data=folder))
        with (app := create_app(settings)).app_context(), Grader() as grader:
            simulation = Simulation(lessons()["svm"], grader)
            simulation.run(6, PASSWORD)
            _use_every_rule(simulation.instructor, utcnow())
            _run_a_term(app, simulation.instructor, grader)
            now = utcnow()
            expected = {"now": now.isoformat(), "rows": row_counts(), "grades": every_grade(now)}
            back_up(settings, database)
    database.with_suffix(".json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    record()
