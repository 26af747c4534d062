"""Send for grading the code that students had saved, and not sent, when their attempts ended.

Until that is done their scores are pending, so it does not matter how late it runs.
"""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial

import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.jobs.models import Job, Lane
from app.core.jobs.queue import Save, task
from app.core.refusal import Refusal
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.listing import items_of_kind
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.admission import locked_rules, rules_for
from app.domain.courses.rules.embargo import is_under_way
from app.domain.courses.rules.in_effect import RulesInEffect, rules_in_effect
from app.domain.work.answers.drafts import Drafts
from app.domain.work.answers.models import Draft
from app.domain.work.attempts.models import AttemptMember
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.submissions.submitting import attempt_with_code, submissions_of, submit_code
from app.domain.work.submissions.versions import versions_of
from app.features.exams.clock import is_running
from app.features.exams.kind import has_uncollected_code
from app.features.exams.models import ExamAttempt
from grading.lessons import Exercise
from grading.runner import UploadedCode

BATCH = 25  # attempts in one transaction
WHILE_UNDER_WAY = timedelta(seconds=20)
UNTIL_RELEASED = timedelta(minutes=10)  # staff can still give someone more time


def keep_collecting(exam: Item) -> None:
    """Make sure that the job is queued, if the exam has an exercise."""
    has_exercise = sa.exists().where(Item.parent_id == exam.id, Item.kind == Exercise.kind)
    is_queued = sa.exists().where(Job.task == collect_code.name, Job.subject == str(exam.id), ~Job.failed)
    if db.session.scalar(sa.select(has_exercise & ~is_queued)):
        collect_code.enqueue(exam.id)


def _uncollected(exam: Item) -> list[tuple[ExamAttempt, Membership]]:
    query = sa.select(ExamAttempt, Membership).join(ExamAttempt.members)
    query = query.join(
        Membership, (Membership.user_id == AttemptMember.user_id) & (Membership.course_id == exam.course_id)
    )
    query = query.where(ExamAttempt.item_id == exam.id, has_uncollected_code()).order_by(ExamAttempt.id)
    return list(db.session.execute(query))


def _is_unsent_work(draft: Draft, item: Item) -> bool:
    """Whether to send the draft. It becomes the version that is marked, so it must not displace later work."""
    if item.withdrawn_at or not draft.tidied:
        return False
    if not (versions := versions_of(item, draft.user_id)):
        return True
    return (
        draft.saved_at > versions[0].received_at
        and not attempt_with_code([version.submission for version in versions], draft.text)
        and bool(UploadedCode(draft.text).attempted_functions(exercise_of(item.snapshot_id)))  # it is not the starter
    )


def _send(draft: Draft, student: Membership, rules: RulesInEffect) -> None:
    """Submit the draft as of when it was saved, even if the student has no attempt left."""
    attempts = len(submissions_of(rules.item, student.user_id)) + 1
    always_open = replace(rules, opens_at=None, closes_at=None, released_at=None, dropped=False)
    submit_code(student, replace(always_open, now=draft.saved_at, attempts=attempts), "", draft.text, precheck=False)


def _collect(attempt: ExamAttempt, student: Membership, exam: RulesInEffect) -> None:
    """Send the last saved code of each exercise, where it is new."""
    moments = []
    for item in items_of_kind(exam.item.children, ExerciseKind):
        rules = exam.for_child(item, is_open=True)
        if drafts := [draft for draft in Drafts.load(rules, student.user_id).rows if not draft.after_key]:
            moments.append(drafts[-1].saved_at)
            if _is_unsent_work(drafts[-1], item):
                _send(drafts[-1], student, rules)
    attempt.code_collected_at = max(moments, default=None)


def _schedule_next(job: Job, wait: timedelta = UNTIL_RELEASED) -> None:
    collect_code.enqueue(job.subject)
    collect_code.reschedule(job.subject, utcnow() + wait)


def _collect_batch(job: Job, exam: Item, ended: list[tuple[ExamAttempt, Membership]]) -> None:
    """Collect up to `BATCH` attempts, and schedule the job's next run."""
    collected = 0
    for attempt, student in ended:
        if collected == BATCH:
            _schedule_next(job, timedelta())
            return
        if rules := locked_rules(student, exam.id, utcnow()):
            with suppress(Refusal):  # their earlier code is still in the queue
                _collect(attempt, student, rules)
                collected += 1
    if is_under_way(exam) or _uncollected(exam):
        _schedule_next(job, WHILE_UNDER_WAY)
    elif not rules_in_effect(exam).released_by_staff:
        _schedule_next(job)


@task("collect-exam-code", Lane.CHORES, give_up=_schedule_next, longest_wait=UNTIL_RELEASED)
def collect_code(job: Job) -> Save | None:
    """Collect the code of the attempts that have ended. It polls, so nothing has to tell it when one does."""
    exam = db.session.get(Item, int(job.subject))
    if exam is None or exam.course.archived or exam.course.closed_at:
        return None
    ended = [
        (attempt, student)
        for attempt, student in _uncollected(exam)
        if not is_running(attempt, rules_for(student, exam))
    ]
    return partial(_collect_batch, job, exam, ended)
