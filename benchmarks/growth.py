"""Ten times the students and their history: the cost of every page and job, for 300 students and for 3,000."""

import contextvars
import gc
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa
from flask import Flask
from flask.testing import FlaskClient

from app.core.database import db
from app.core.jobs.models import Lane
from app.core.jobs.worker import Worker
from app.core.settings import Settings
from app.domain.content.snapshots import lessons
from app.domain.courses.items.listing import course_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.grades.corrections import regrades
from app.domain.identity.models import User
from app.domain.work.answers.models import Mark
from app.domain.work.submissions.models import CodeSubmission
from app.features.backups.files import back_up
from app.features.demo.simulation import Simulation
from app.features.reviews.models import ReviewRequest
from app.web.factory import create_app, prepare
from benchmarks import busy_course
from benchmarks.installation import PASSWORD, verdict
from grading.runner import Grader

SIZES, LIMIT, REPEATS = (300, 3000), 12, 3
MAX_MORE_QUERIES = 20  # in a page of the larger class: related rows are loaded in batches of 500
PAGES_BY_LESSON = ("gradebook.table", "analytics.dashboard", "marking.questions")


class Cost(NamedTuple):
    cpu_ms: float
    queries: int


def cost_of(work: Callable[[], object], repeats: int = REPEATS) -> Cost:
    """The best of a few runs, outside the benchmark's own application context."""
    costs = []
    queries: list[object] = []

    def count(connection: sa.Connection, *_details: object) -> None:
        queries.append(connection)

    sa.event.listen(sa.Engine, "before_cursor_execute", count)
    for _ in range(repeats):
        queries.clear()
        gc.collect()
        gc.freeze()  # as the web process does with what it has loaded
        started = time.process_time()
        contextvars.Context().run(work)
        costs.append(Cost(1000 * (time.process_time() - started), len(queries)))
    sa.event.remove(sa.Engine, "before_cursor_execute", count)
    return min(costs)


def course_pages(app: Flask, submission: CodeSubmission, exam: Item) -> dict[str, str]:
    """An address for each of a course's routes that shows something, and for each kind of item."""
    items = {item.kind: item for item in reversed(course_items(exam.course))}
    items |= {f"{child.kind} in an exam": child for child in exam.children}
    known = {"course_id": exam.course_id, "user_id": submission.user_id, "submission_id": submission.id}
    known |= {"answer_id": db.session.scalars(sa.select(Mark.answer_id).limit(1)).one()}
    known |= {"request_id": db.session.scalars(sa.select(ReviewRequest.id).limit(1)).one()}
    words = {"lesson_id": "svm", "slug": "1", "part": "all", "name": "grades.xlsx"}
    address = app.url_map.bind("").build
    of_exam = {"course_id": exam.course_id, "lesson": exam.lesson_id}
    pages = {f"{endpoint} (exam)": address(endpoint, of_exam) for endpoint in PAGES_BY_LESSON}
    for rule in app.url_map.iter_rules():
        for kind, item in items.items():
            values = known | words | {"item_id": item.id}
            if "GET" in (rule.methods or ()) and {"course_id"} <= rule.arguments <= values.keys():
                name = rule.endpoint + f" ({kind})" * ("item_id" in rule.arguments)
                pages[name] = address(rule.endpoint, {key: values[key] for key in rule.arguments})
    return {name: path for name, path in pages.items() if "explorer" not in name and "histogram" not in name}


def signed_in(app: Flask, user: User) -> FlaskClient:
    client = app.test_client()
    with client.session_transaction() as session:
        session["_user_id"] = user.get_id()
    return client


def measure(students: int, folder: Path, grader: Grader) -> Iterator[tuple[str, Cost]]:
    """Yield the cost of each page, of each job, and of what staff do to the whole class."""
    settings = Settings(data=folder)
    prepare(settings)
    app = create_app(settings)
    with app.app_context():
        simulation = Simulation(lessons()["svm"], grader)
        simulation.run(students, PASSWORD)
        exercise = next(item for item in course_items(simulation.course) if item.kind == "code")
        submission = db.session.scalars(sa.select(CodeSubmission).filter_by(item_id=exercise.id).limit(1)).one()
        busy_course.add_comments(simulation.instructor, exercise)
        exam = busy_course.add_past_exam(simulation)
        db.session.commit()
        instructor_key, exercise_id = (exercise.course_id, simulation.instructor.user_id), exercise.id
        addresses = course_pages(app, submission, exam)
        clients = {"": signed_in(app, simulation.instructor.user), "a student's ": signed_in(app, submission.sender)}

    def change_exercise(change: Callable[[Membership, Item], object], *, keep: bool = True) -> None:
        with app.app_context():
            change(db.session.get_one(Membership, instructor_key), db.session.get_one(Item, exercise_id))
            db.session.flush()
            if keep:
                db.session.commit()

    def work_off_chores() -> None:
        with Worker(app, Lane.CHORES, ()) as worker:
            worker.work()

    def make_backup() -> None:
        with app.app_context():
            back_up(settings, folder / "copy.db")

    yield "job: drawing teams", cost_of(partial(change_exercise, busy_course.pair_students), repeats=1)
    yield "job: adding a marked part", cost_of(partial(change_exercise, busy_course.add_marked_part), repeats=1)
    requests = {
        whose + name: partial(client.get, path, follow_redirects=True)
        for whose, client in clients.items()
        for name, path in addresses.items()
    }
    requests = {name: request for name, request in requests.items() if request().status_code == 200}
    yield "job: those that pages queue", cost_of(work_off_chores, repeats=1)
    for name, request in requests.items():
        yield name, cost_of(request)
    yield "job: queueing a regrade", cost_of(partial(change_exercise, regrades.start, keep=False))
    yield "job: backup", cost_of(make_backup)


def main() -> None:
    with Grader() as grader, tempfile.TemporaryDirectory() as folder:
        # In turns, since a shared machine's speed drifts.
        turns = list(zip_longest(*(measure(students, Path(folder, str(students)), grader) for students in SIZES)))
    small, large = (dict(filter(None, costs)) for costs in zip(*turns, strict=True))
    ratios = {name: large[name].cpu_ms / small[name].cpu_ms for name in small if name in large}
    print(f"{'':<56}{'CPU, in ms':>16}{'ratio':>7}{'queries':>16}")
    for name in sorted(ratios, key=lambda name: large[name], reverse=True):
        few, many = small[name], large[name]
        print(f"{name:<56}{few.cpu_ms:>8.0f}{many.cpu_ms:>8.0f}{ratios[name]:>7.1f}{few.queries:>8}{many.queries:>8}")
    more_queries = [large[name].queries - small[name].queries for name in ratios if not name.startswith("job:")]
    verdict(
        {
            f"nothing costs more than {LIMIT} times as much": max(ratios.values()) <= LIMIT,
            "no page makes a query for each student": max(more_queries) <= MAX_MORE_QUERIES,
        }
    )


if __name__ == "__main__":
    main()
