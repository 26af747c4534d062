"""How far submissions have got through the queue and their diagnosis, for the pages that wait on them."""

import hmac
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa
from flask import current_app

from app.core.database import db
from app.core.jobs.models import Job, Lane
from app.core.jobs.queue import places_in_queue
from app.domain.courses.items.access import grading_job
from app.domain.work.submissions import tasks
from app.domain.work.submissions.models import CodeSubmission, Result

_submission_ids: sa.BindParameter[object] = sa.bindparam("ids", expanding=True)
_VERDICTS = sa.select(Job.id, Job.subject, Job.gave_way).where(
    Job.task == tasks.grade.name, Job.subject.in_(_submission_ids), ~Job.failed
)
_DIAGNOSES = (
    sa.select(Result.submission_id, Job.task)
    .join(Job, Job.subject == sa.cast(Result.id, sa.Text))
    .where(Result.submission_id.in_(_submission_ids), Result.is_current)
    .where(Job.task.in_([step.name for step in (tasks.explain, tasks.narrow, tasks.locate)]), ~Job.failed)
)


class GradingProgress(NamedTuple):
    step: str | None = None  # the name of the task that is queued or running
    place: int = 0  # in the verdicts' queue; 0 once it runs
    gave_way: bool = False  # it was preempted by quicker submissions

    @property
    def diagnosis_step(self) -> str | None:
        return None if self.step == tasks.grade.name else self.step

    @property
    def state(self) -> str:
        """The text "STAGE:PLACE", which a waiting page compares with its own. It is empty if nothing is to come."""
        stage = [self.step, "queued" if self.place else None, "deferred" if self.gave_way else None]
        return f"{'-'.join(filter(None, stage))}:{self.place}" if self.step else ""


def progress_by_id(submission_ids: Collection[int]) -> dict[int, GradingProgress]:
    connection = db.session.connection()
    progress = dict.fromkeys(submission_ids, GradingProgress())
    # In this order: a verdict's job is deleted as its diagnosis is queued, so one of the two is seen.
    verdicts = connection.execute(_VERDICTS, {"ids": list(map(str, submission_ids))}).all()
    places = places_in_queue(Lane.VERDICTS) if verdicts else {}
    for job in verdicts:
        progress[int(job.subject)] = GradingProgress(tasks.grade.name, places.get(job.id, 0), job.gave_way)
    for submission_id, step in connection.execute(_DIAGNOSES, {"ids": list(submission_ids)}):
        progress[submission_id] = GradingProgress(step)
    return progress


def progress_of(submission: CodeSubmission) -> GradingProgress:
    """Return how far grading and diagnosis have got.

    Call it before reading `submission.result`: a job is deleted as its outcome is saved, so one of the two is seen.
    """
    return progress_by_id([submission.id])[submission.id]


def progress_for_reader(submission: CodeSubmission) -> GradingProgress:
    """Return the progress of a report that somebody has opened. If its diagnosis was dropped, queue it and commit."""
    progress = progress_of(submission)
    result = submission.result
    item = submission.item
    if progress.step or not (result and result.diagnosis_dropped and result.snapshot_id == item.snapshot_id):
        return progress
    tasks.explain.enqueue(result.id, user_id=submission.user_id, **grading_job(item, is_wanted=True))
    db.session.commit()
    return GradingProgress(tasks.explain.name)


def progress_of_jobs(job_ids: Collection[int]) -> dict[int, GradingProgress]:
    """Return how far each of these jobs has got, in whatever lane."""
    jobs = db.session.execute(sa.select(Job.id, Job.task, Job.lane).where(Job.id.in_(job_ids), ~Job.failed)).all()
    places = {lane: places_in_queue(Lane(lane)) for lane in {job.lane for job in jobs}}
    found = {job.id: GradingProgress(job.task, places[job.lane].get(job.id, 0)) for job in jobs}
    return dict.fromkeys(job_ids, GradingProgress()) | found


def progress_token(number: int, prefix: str = "") -> str:
    """Return the secret part of the address at which a submission's progress can be watched."""
    signature = hmac.digest(current_app.config["DRAW_KEY"], f"progress {prefix}{number}".encode(), "sha256")
    return f"{prefix}{number}-{signature[:16].hex()}"


def job_token(job_id: int) -> str:
    return progress_token(job_id, "job")


def states(tokens: Collection[str]) -> dict[str, str]:
    """Return the state of each token's submission or job. A token whose signature is wrong is left out."""
    found: dict[str, str] = {}
    for prefix, read in (("", progress_by_id), ("job", progress_of_jobs)):
        numbers = {token: token.partition("-")[0].removeprefix(prefix) for token in tokens if token.isascii()}
        ids = {token: int(number) for token, number in numbers.items() if number.isdigit() and len(number) <= 10}
        ids = {token: id_ for token, id_ in ids.items() if hmac.compare_digest(token, progress_token(id_, prefix))}
        progress = read(ids.values()) if ids else {}
        found |= {token: progress[number].state for token, number in ids.items()}
    return found
