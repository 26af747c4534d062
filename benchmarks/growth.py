"""Ten times the students and their history: the CPU of every page and job, for 300 students and for 3,000."""

import contextvars
import gc
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import sqlalchemy as sa
from flask import Flask

from app.core.database import db
from app.core.jobs.models import Lane
from app.core.jobs.worker import Worker
from app.core.settings import Settings
from app.domain.content.snapshots import lessons
from app.domain.courses.items.listing import course_items
from app.domain.grades.corrections import regrades
from app.domain.work.answers.models import Mark
from app.domain.work.submissions.models import CodeSubmission
from app.features.backups.files import back_up
from app.features.demo.simulation import Simulation
from app.web.factory import create_app, prepare
from benchmarks.installation import PASSWORD, verdict
from grading.runner import Grader

SIZES, LIMIT, REPEATS = (300, 3000), 12, 5


def cpu_ms(work: Callable[[], object], repeats: int = REPEATS) -> float:
    """The best of a few runs, outside the benchmark's own application context."""
    times = []
    for _ in range(repeats):
        gc.collect()
        gc.freeze()  # as the web process does with what it has loaded
        started = time.process_time()
        contextvars.Context().run(work)
        times.append(time.process_time() - started)
    return 1000 * min(times)


def course_pages(app: Flask, simulation: Simulation) -> dict[str, str]:
    """An address for each of a course's routes that shows something, and for each kind of item."""
    items = {item.kind: item for item in reversed(course_items(simulation.course))}
    submission = db.session.scalars(sa.select(CodeSubmission).limit(1)).one()
    known = {"course_id": simulation.course.id, "user_id": submission.user_id, "submission_id": submission.id}
    known |= {"answer_id": db.session.scalars(sa.select(Mark.answer_id).limit(1)).one()}
    words = {"lesson_id": "svm", "slug": "1", "part": "all", "name": "grades.xlsx"}
    pages = {}
    for rule in app.url_map.iter_rules():
        for kind, item in items.items():
            values = known | words | {"item_id": item.id}
            if "GET" in (rule.methods or ()) and {"course_id"} <= rule.arguments <= values.keys():
                name = rule.endpoint + f" ({kind})" * ("item_id" in rule.arguments)
                pages[name] = app.url_map.bind("").build(rule.endpoint, {key: values[key] for key in rule.arguments})
    return {name: path for name, path in pages.items() if "explorer" not in name and "histogram" not in name}


def measure(students: int, folder: Path, grader: Grader) -> dict[str, float]:
    settings = Settings(data=folder)
    prepare(settings)
    app = create_app(settings)
    with app.app_context():
        simulation = Simulation(lessons()["svm"], grader)
        simulation.run(students, PASSWORD)
        pages, client = course_pages(app, simulation), app.test_client()
        with client.session_transaction() as session:
            session["_user_id"] = simulation.instructor.user.get_id()
        exercise_id = next(item.id for item in course_items(simulation.course) if item.kind == "code")
    pages = {name: path for name, path in pages.items() if client.get(path, follow_redirects=True).status_code == 200}

    def work_off_chores() -> None:
        with Worker(app, Lane.CHORES, ()) as worker:
            worker.work()

    def queue_regrade() -> None:
        with app.app_context():
            item = next(item for item in course_items(simulation.course) if item.id == exercise_id)
            regrades.start(db.session.merge(simulation.instructor), item)

    def make_backup() -> None:
        with app.app_context():
            back_up(settings, folder / "copy.db")

    costs = {"the jobs that those pages queue": cpu_ms(work_off_chores, repeats=1)}
    costs |= {name: cpu_ms(lambda path=path: client.get(path, follow_redirects=True)) for name, path in pages.items()}  # type: ignore[misc]
    return costs | {"queueing a regrade": cpu_ms(queue_regrade), "backup": cpu_ms(make_backup)}


def main() -> None:
    with Grader() as grader:
        costs = []
        for students in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                costs.append(measure(students, Path(folder), grader))
    small, large = costs
    ratios = {name: large[name] / small[name] for name in small if name in large}
    print(f"{'CPU, in ms':<40}{SIZES[0]:>8}{SIZES[1]:>8}{'ratio':>7}")
    for name in sorted(ratios, key=lambda name: -large[name]):
        print(f"{name:<40}{small[name]:>8.0f}{large[name]:>8.0f}{ratios[name]:>7.1f}")
    verdict({f"nothing costs more than {LIMIT} times as much": max(ratios.values()) <= LIMIT})


if __name__ == "__main__":
    main()
