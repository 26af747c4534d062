"""The background task that looks for the wrong step of a failing Run."""

from datetime import timedelta

import sqlalchemy as sa

from app.core.database import db
from app.core.jobs.models import Job, Lane
from app.core.jobs.preemption import wait_for_graders
from app.core.jobs.queue import Save, task
from app.core.jobs.worker import worker_grader
from app.domain.content.snapshots import exercise_of
from app.domain.work.submissions.tasks import lesson_folder, running_grader
from app.features.workbench.run_models import CodeRun
from app.features.workbench.run_tasks import forget
from grading.runner import PUBLIC_SEED

BEHIND_SUBMISSIONS = timedelta(minutes=2)  # their causes go first


@task("explain-run", Lane.DIAGNOSES, max_tries=2, give_up=forget)
def explain_run(job: Job) -> Save | None:
    """Judge the code on the whole public draw, since an audit relies on the mistakes named there, and explain it."""
    interrupt = wait_for_graders(job).should_preempt
    if (run := db.session.get(CodeRun, int(job.subject))) is None:
        return None
    folder, exercise, source = lesson_folder(job, run.item.content_lesson_id), exercise_of(run.snapshot_id), run.source
    with running_grader():
        report = worker_grader().grade(folder, exercise, source, PUBLIC_SEED, interrupt=interrupt)
        report = worker_grader().explain(folder, exercise, source, PUBLIC_SEED, report, interrupt)

    def save() -> None:
        db.session.execute(sa.update(CodeRun).filter_by(id=int(job.subject)).values(explained=report.model_dump_json()))

    return save
