"""The background task that carries out a Run."""

import sqlalchemy as sa
from flask import g

from app.core.database import db, utcnow
from app.core.jobs.models import Job, Lane
from app.core.jobs.preemption import DEFERRAL, slow_job_check, wait_for_graders
from app.core.jobs.queue import Save, task
from app.core.jobs.worker import worker_grader
from app.domain.content.snapshots import exercise_of
from app.domain.work.submissions.models import CodeSubmission, Result
from app.domain.work.submissions.seeds import seed_of
from app.domain.work.submissions.tasks import lesson_folder, running_grader
from app.features.workbench.run_models import CodeRun
from grading.reports import Report


def forget(job: Job) -> None:
    """Delete a failed job: its student runs the code again, and staff have nothing to retry."""
    db.session.execute(sa.delete(Job).filter_by(id=job.id))


@task("run", Lane.RUNS, max_tries=2, give_up=forget)
def carry_out(job: Job) -> Save | None:
    """Run the code once no verdict is waiting. After DEFERRAL it is dropped, so that it never competes with them."""
    graders = wait_for_graders(job)
    run = db.session.get(CodeRun, int(job.subject))
    if run is None or utcnow() > job.created_at + DEFERRAL:
        return None
    failing = None
    if result_id := job.arguments.get("failing"):
        if (shown := db.session.get(Result, result_id)) is None:
            return None
        seed = seed_of(db.session.get_one(CodeSubmission, shown.submission_id))
        failing = Report.model_validate_json(shown.report), seed
    folder, exercise = lesson_folder(job, run.item.content_lesson_id), exercise_of(run.snapshot_id)
    source, call = run.source, run.call
    other_runs = slow_job_check(job, g.worker.versions)
    with running_grader():
        result = worker_grader().run(
            folder,
            exercise,
            source,
            typed=call,
            failing=failing,
            interrupt=lambda: graders.should_preempt() or other_runs.should_preempt(),
        )

    def save() -> None:
        db.session.execute(sa.update(CodeRun).filter_by(id=int(job.subject)).values(result=result.model_dump_json()))

    return save
