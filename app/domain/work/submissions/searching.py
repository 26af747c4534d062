"""The search of a whole file for a one-line slip, which is slow, and so is made only when its author asks."""

import sqlalchemy as sa
from flask_babel import _

from app.core.database import db
from app.core.jobs.models import Job
from app.core.refusal import Refusal
from app.domain.courses.items.access import grading_job
from app.domain.courses.members.enrolment import lock_member
from app.domain.courses.rules.embargo import embargo_for, embargo_notice
from app.domain.work.submissions import tasks
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.submissions.progress import progress_of
from grading.reports import Report


def can_be_searched(submission: CodeSubmission) -> bool:
    """Whether the report could still gain a line, and the checks that made it are still the exercise's."""
    result = submission.result
    if result is None or result.snapshot_id != submission.item.snapshot_id or not tasks.allows_search(submission):
        return False
    report = Report.model_validate_json(result.report)
    return report.is_worth_explaining and report.suspect_lines is None


def ask_for_search(submission: CodeSubmission) -> None:
    """Queue the search, unless it is queued or done. A person has one at a time."""
    item = submission.item
    lock_member(item.course_id, submission.user_id)
    progress = progress_of(submission)
    result = submission.result
    if result is None or progress.step:
        return
    if embargo_for(submission.user_id).covers(item):
        raise Refusal(embargo_notice())
    if not tasks.allows_search(submission):
        raise Refusal(_("Only your latest file is searched, and only where your instructor allows it."))
    if not can_be_searched(submission):
        return
    waiting = sa.select(Job.id).filter_by(task=tasks.locate.name, user_id=submission.user_id, failed=False)
    if db.session.scalar(waiting.limit(1)):
        raise Refusal(_("Another of your files is being searched. Ask again when that has finished."))
    tasks.locate.enqueue(result.id, user_id=submission.user_id, **grading_job(item))
