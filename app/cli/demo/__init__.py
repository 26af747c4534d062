"""The `margem demo` command."""

import os
import secrets
import tempfile
from datetime import timedelta

import click
import sqlalchemy as sa

from app.cli import unconfined_option
from app.cli.demo.examples import add_examples, steps_path
from app.cli.demo.exams import add_next_exam
from app.core.database import db
from app.core.settings import Settings
from app.domain.content.snapshots import lessons
from app.domain.courses.items.listing import course_items, items_of_kind
from app.domain.courses.items.outline import this_week
from app.domain.courses.members.models import Course
from app.domain.work.answers.kind import MarkedKind
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.submissions.models import Result
from app.domain.work.submissions.tasks import explain
from app.features.demo.simulation import INSTRUCTOR, Simulation
from app.features.demo.term import TermSimulation
from app.features.marking.tasks import learn_marks
from app.features.similarity.tasks import compare
from app.web.factory import create_app, prepare
from app.web.serving import require_free_port, serve_forever
from app.web.supervisor import exit_on_signals
from grading.runner import Grader, SandboxUnavailable

HOST = "127.0.0.1"


def _queue_background_jobs(course: Course) -> None:
    """Queue the jobs that pages would request when first opened, so that a visitor finds them done."""
    items = course_items(course, this_week(course))
    for item in items_of_kind(items, MarkedKind):
        learn_marks.enqueue(item.id)
    for item in items_of_kind(items, ExerciseKind):
        compare.enqueue(item.id)
    failing = sa.select(Result).where(Result.symptom.is_not(None)).order_by(Result.id.desc())
    for result in db.session.scalars(failing.limit(200)).all():
        explain.enqueue(result.id, needs=result.snapshot_id, behind=timedelta(days=1))  # after a visitor's own
    db.session.commit()
    db.session.close()


@click.command()
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option("--students", default=40, show_default=True, type=click.IntRange(1, 5000))
@click.option("--password", help="For every account. By default, a random one.")
@click.option("--term", is_flag=True, help="A course in mid-term, with sections, several lessons and exams.")
@unconfined_option
def demo(port: int, students: int, password: str | None, term: bool, unconfined: bool) -> None:
    """Serve a throw-away course with simulated work, on this machine only."""
    require_free_port(HOST, port)
    exit_on_signals()
    password = password or secrets.token_hex(5)
    with tempfile.TemporaryDirectory(prefix="margem-demo-") as folder:
        # Whatever the environment says, the demo must not touch a real installation.
        for name in ("DATABASE_URL", "URL", "PROXIES", "LESSONS"):
            os.environ.pop(f"MARGEM_{name}", None)
        os.environ.update(MARGEM_DATA=folder, MARGEM_BACKUPS_KEPT="0")
        settings = Settings.from_environment()
        prepare(settings)
        click.echo("Simulating the class and grading its code…")
        app = create_app(settings)
        with app.app_context(), Grader(unconfined=unconfined) as grader:
            try:
                if not unconfined:
                    grader.verify()
            except SandboxUnavailable as error:
                raise click.ClickException(f"The sandbox is unavailable: {error}. See `margem doctor`.") from None
            simulation = (TermSimulation if term else Simulation)(lessons()["svm"], grader)
            course = simulation.run(students, password)
            if term:
                add_next_exam(simulation.instructor)
            workbench = steps_path(add_examples(simulation))
            _queue_background_jobs(course)
        greeting = (
            f"\nThe demo is at http://{HOST}:{port}/login\n\n"
            f"    instructor  {INSTRUCTOR}\n"
            f"    students    student1@example.org (with work to do) to student{students}@example.org\n"
            f"    password    {password}\n"
            f"    join code   {course.join_code}\n\n"
            f"As student1, follow a wrong solver step by step at http://{HOST}:{port}{workbench}\n"
            "Ctrl+C stops it and throws the data away."
        )
        serve_forever(app, HOST, port, greeting, unconfined=unconfined)
