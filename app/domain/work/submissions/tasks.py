"""Background tasks that grade a submission, diagnose its failure and draw its figures."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Literal

import sqlalchemy as sa
from blinker import Signal
from flask import g

from app.core.database import db, rows_changed
from app.core.drawings import save_drawing
from app.core.jobs.models import Job, Lane
from app.core.jobs.preemption import Preempted, slow_job_check, wait_for_graders
from app.core.jobs.queue import Save, TaskFailed, task
from app.core.jobs.worker import worker_grader
from app.domain.content.bundles import required_lesson
from app.domain.content.snapshots import exercise_of
from app.domain.courses.rules.embargo import embargo_for
from app.domain.work.submissions.models import CodeSubmission, Regrade, Result, Use
from app.domain.work.submissions.seeds import seed_of
from app.domain.work.submissions.sharing import belongs_to_student, owners_of
from grading.reports import Report, report_figure
from grading.runner import GraderFault, Interrupted, SandboxUnavailable

MAX_FREE = 20  # for each student and exercise; later ones count
NARROW_DELAY = timedelta(minutes=4)  # a search that a student has asked for goes first
REGRADED_DELAY = timedelta(minutes=20)  # the causes of new uploads go first

# Sent with the submission and the `user_ids` for whom it now counts, in the transaction that saves or shares it.
attempt_passed = Signal()


def lesson_folder(job: Job, lesson_id: str) -> Path:
    return required_lesson(lesson_id, job.arguments.get("bundle")).folder


@contextmanager
def running_grader() -> Iterator[None]:
    """Release the database connection while a student's code runs, and turn the grader's errors into the queue's."""
    db.session.commit()
    try:
        yield
    except Interrupted:
        raise Preempted from None
    except (GraderFault, SandboxUnavailable) as fault:
        raise TaskFailed(str(fault)) from fault


def _run_grading(
    job: Job, submission: CodeSubmission, regrade_id: int | None, interrupt: Callable[[], bool] = lambda: False
) -> Save:
    snapshot_id = job.needs or job.arguments["snapshot"]
    folder = lesson_folder(job, submission.item.content_lesson_id)
    exercise = exercise_of(snapshot_id)
    source = submission.source
    seed = seed_of(submission)
    is_precheck = submission.use == Use.PRECHECK
    with running_grader():
        report = worker_grader().grade(folder, exercise, source, seed, precheck=is_precheck, interrupt=interrupt)

    def save() -> None:
        # Its author may have been erased meanwhile.
        if not db.session.scalar(sa.select(CodeSubmission.id).filter_by(id=submission.id)):
            return
        result = Result.of(report, submission.id, snapshot_id, regrade_id)
        db.session.add(result)
        if report.free and regrade_id is None and submission.use != Use.PRACTICE:
            free = sa.select(sa.func.count(CodeSubmission.id)).filter_by(item_id=submission.item_id, is_free=True)
            earlier = db.session.execute(free.where(belongs_to_student(submission.user_id))).scalar_one()
            submission.is_free = earlier < MAX_FREE
        if report.score == 1 and submission.use == Use.ATTEMPT and regrade_id is None:
            attempt_passed.send(submission, user_ids=[owner.id for owner in owners_of(submission)])
        if report.is_worth_explaining:
            db.session.flush()
            behind = timedelta() if regrade_id is None else REGRADED_DELAY
            explain.enqueue(result.id, job.arguments, user_id=submission.user_id, needs=job.needs, behind=behind)

    return save


def _is_superseded(submission: CodeSubmission) -> bool:
    """Whether its author, or their team, has sent later code for the same exercise and use."""
    later = sa.select(CodeSubmission.id).filter_by(item_id=submission.item_id, use=submission.use)
    later = later.where(belongs_to_student(submission.user_id))
    return db.session.scalar(later.where(CodeSubmission.id > submission.id).limit(1)) is not None


def allows_search(submission: CodeSubmission) -> bool:
    """Whether the instructor allows a search for a slip, this is the latest upload, and no exam draws on its lesson."""
    item = submission.item
    return not (item.rules.skip_search or _is_superseded(submission) or embargo_for(submission.user_id).covers(item))


def _note_dropped(result_id: int) -> None:
    db.session.execute(sa.update(Result).filter_by(id=result_id).values(diagnosis_dropped=True))


def _run_diagnosis_step(job: Job, step: Literal["explain", "narrow", "locate"]) -> Save | None:
    """Add to a result's report what the grader's method of that name finds."""
    preemption = wait_for_graders(job)
    if (result := db.session.get(Result, int(job.subject))) is None:
        return None
    submission = db.session.get_one(CodeSubmission, result.submission_id)
    may_search = allows_search(submission)
    if step != "explain" and not may_search:
        return None
    if _is_superseded(submission) and not job.arguments.get("is_wanted"):
        return partial(_note_dropped, result.id)
    narrows_next = step == "explain" and may_search and not result.regrade_id
    folder = lesson_folder(job, submission.item.content_lesson_id)
    exercise = exercise_of(result.snapshot_id)
    source = submission.source
    seed = seed_of(submission)
    report = Report.model_validate_json(result.report)
    with running_grader():
        report = getattr(worker_grader(), step)(folder, exercise, source, seed, report, preemption.should_preempt)

    def save() -> None:
        columns = Result.columns_of(report) | {"diagnosis_dropped": False}
        still_exists = rows_changed(sa.update(Result).filter_by(id=result.id).values(columns))
        if still_exists and narrows_next and report.is_worth_narrowing:
            narrow.enqueue(result.id, job.arguments, user_id=submission.user_id, needs=job.needs, behind=NARROW_DELAY)

    return save


def _leave_undiagnosed(job: Job) -> None:
    """Stop the report's readers from asking again for a diagnosis that keeps failing."""
    db.session.execute(sa.update(Result).filter_by(id=int(job.subject)).values(diagnosis_dropped=False))


@task("explain", Lane.DIAGNOSES, max_tries=2, give_up=_leave_undiagnosed)
def explain(job: Job) -> Save | None:
    """Look for the cause, and for a small instance on which the code fails."""
    return _run_diagnosis_step(job, "explain")


@task("narrow", Lane.SEARCHES, max_tries=2)
def narrow(job: Job) -> Save | None:
    """Look briefly for a slip in the lines that the cause cites."""
    return _run_diagnosis_step(job, "narrow")


@task("locate", Lane.SEARCHES, max_tries=2)
def locate(job: Job) -> Save | None:
    """Look for a slip in the whole file, as its author asked."""
    return _run_diagnosis_step(job, "locate")


def _set_aside(job: Job) -> None:
    db.session.execute(sa.update(CodeSubmission).filter_by(id=int(job.subject)).values(set_aside=True))


@task("grade", Lane.VERDICTS, max_tries=4, give_up=_set_aside)
def grade(job: Job) -> Save | None:
    submission = db.session.get(CodeSubmission, int(job.subject))
    preemption = slow_job_check(job, g.worker.versions)
    return _run_grading(job, submission, None, preemption.should_preempt) if submission else None


@task("regrade", Lane.REGRADES)
def regrade(job: Job) -> Save | None:
    run = db.session.get(Regrade, job.arguments["regrade"])
    submission = db.session.get(CodeSubmission, job.arguments["submission"])
    return _run_grading(job, submission, run.id) if run and submission else None


@task("report-figure", Lane.DRAWINGS)
def report_picture(job: Job) -> Save:
    arguments = job.arguments
    result = db.session.get_one(Result, arguments["result"])
    folder = lesson_folder(job, arguments["lesson"])
    report = Report.model_validate_json(result.report)
    figure = report_figure(folder, exercise_of(result.snapshot_id), report, arguments["check"], arguments["language"])
    return save_drawing(job, figure)
