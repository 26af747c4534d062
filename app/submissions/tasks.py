import sqlalchemy as sa
from grading.grader import GraderFault, SandboxUnavailable

from app.courses.snapshots import exercise_of
from app.database import db, insert, utcnow
from app.installation import lessons
from app.jobs.models import Job, Lane
from app.jobs.queue import Save, TaskFailed, task
from app.jobs.worker import worker_grader
from app.submissions.models import Regrade, Result, Submission, Use


def _graded(job: Job, submission: Submission, regrade_id: int | None) -> Save:
    snapshot_id = str(job.needs)
    folder, exercise, source = lessons()[submission.item.lesson_id].folder, exercise_of(snapshot_id), submission.source
    db.session.commit()  # hold no connection while the code runs
    try:
        report = worker_grader().grade(
            folder, exercise, source, submission.seed, precheck=submission.use == Use.PRECHECK
        )
    except (GraderFault, SandboxUnavailable) as fault:
        raise TaskFailed(str(fault)) from fault
    row = insert(Result).values(
        submission_id=submission.id,
        regrade_id=regrade_id,
        is_current=regrade_id is None,
        snapshot_id=snapshot_id,
        score=report.score,
        mistakes=list(report.mistakes),
        report=report.model_dump_json(),
        graded_at=utcnow(),
    )

    def save() -> None:
        db.session.execute(row.on_conflict_do_nothing())
        db.session.execute(sa.update(Submission).where(Submission.id == submission.id).values(set_aside=False))

    return save


def _set_aside(job: Job) -> None:
    db.session.execute(sa.update(Submission).filter_by(id=int(job.subject)).values(set_aside=True))


@task("grade", Lane.VERDICTS, max_tries=4, give_up=_set_aside)
def grade(job: Job) -> Save | None:
    submission = db.session.get(Submission, int(job.subject))
    return _graded(job, submission, None) if submission else None


@task("regrade", Lane.CHORES)
def regrade(job: Job) -> Save | None:
    run = db.session.get(Regrade, job.arguments["regrade"])
    submission = db.session.get(Submission, job.arguments["submission"])
    return _graded(job, submission, run.id) if run and submission else None
