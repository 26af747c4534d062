"""Generate a defence's questions in the background, and assign them to the code's author."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from app.core.database import db, insert, locked, utcnow
from app.core.jobs.models import Job, Lane
from app.core.jobs.preemption import wait_for_graders
from app.core.jobs.queue import Save, task
from app.core.jobs.worker import worker_grader
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.access import grading_job, is_installed
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.admission import locked_rules
from app.domain.courses.rules.in_effect import RulesInEffect, is_past
from app.domain.work.attempts.models import AttemptMember, is_timed
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.submissions.tasks import attempt_passed, lesson_folder, running_grader
from app.features.defence.models import QuestionSet, Sitting
from app.features.defence.queries import defence_of, latest_passing, passing, questions_asked, sittings_of

# In its lane: after the quick part of other students' diagnoses, and before the searches for a faulty line.
QUEUE_DELAY = timedelta(minutes=5)
MIN_NOTICE = timedelta(minutes=15)  # questions that are ready closer than this to the deadline are optional


def lock_student_rules(member: Membership, defence: Item, now: datetime) -> RulesInEffect | None:
    """Return the student's rules. Until the commit, their other requests wait and the key cannot come out."""
    rules = locked_rules(member, defence.id, now)
    db.session.execute(locked(sa.select(Membership.role).filter_by(course_id=member.course_id, user_id=member.user_id)))
    return rules


def request_questions(exercise: Item, submission_id: int, user_id: int, *, behind: timedelta = QUEUE_DELAY) -> None:
    if is_installed(exercise):
        make_questions.enqueue(submission_id, user_id=user_id, behind=behind, **grading_job(exercise))


def request_missing(defence: Item, exercise: Item, user_id: int | None = None) -> bool:
    """Queue questions for passing code that has none, as after a regrade. Return whether there was any."""
    has_questions = questions_asked(defence)
    queued = set(db.session.scalars(sa.select(Job.subject).filter_by(task=make_questions.name)))
    students = set(db.session.scalars(student_user_ids(defence.course_id))) if user_id is None else {user_id}
    wanted = {
        author: submission_id
        for author, submission_id in latest_passing(exercise, user_id).items()
        if author in students and author not in has_questions and str(submission_id) not in queued
    }
    for author, submission_id in wanted.items():
        request_questions(exercise, submission_id, author)
    return bool(wanted)


@attempt_passed.connect
def _on_passing(submission: CodeSubmission) -> None:
    if defence_of(submission.item):
        request_questions(submission.item, submission.id, submission.user_id)


@task("defence-questions", Lane.DIAGNOSES, max_tries=2)
def make_questions(job: Job) -> Save | None:
    wait_for_graders(job)
    if (submission := db.session.get(CodeSubmission, int(job.subject))) is None:
        return None
    snapshot_id = job.needs or job.arguments["snapshot"]
    made = None
    if db.session.get(QuestionSet, submission.id) is None:
        folder = lesson_folder(job, submission.item.content_lesson_id)
        exercise = exercise_of(snapshot_id)
        source = submission.source
        with running_grader():
            made = worker_grader().defence(folder, exercise, source, submission.seed)

    def save() -> None:
        # Its author may have been erased meanwhile.
        if not db.session.scalar(sa.select(CodeSubmission.id).filter_by(id=submission.id)):
            return
        if made:
            row = {"submission_id": submission.id, "snapshot_id": snapshot_id, "content": made.model_dump_json()}
            db.session.execute(insert(QuestionSet).values(**row, made_at=utcnow()).on_conflict_do_nothing())
        if defence := defence_of(submission.item):
            _assign_to_author(defence, db.session.get_one(QuestionSet, submission.id))

    return save


def _assign_to_author(defence: Item, questions: QuestionSet) -> None:
    """Put the questions in their author's sitting.

    Newer code replaces older only while no question can have been seen, so uploading again draws no other questions.
    """
    submission = questions.submission
    asked = len(questions.defence.questions)
    member = db.session.get(Membership, (defence.course_id, submission.user_id))
    passing_ids = [row.id for row in db.session.execute(passing([submission.item], submission.user_id))]
    if member is None or submission.id not in passing_ids:
        return
    if (rules := lock_student_rules(member, defence, utcnow())) is None:
        return
    sitting = next(reversed(sittings_of(defence, member.user_id)), None)
    if sitting and sitting.asked:
        is_unseen = not sitting.is_begun and (rules.upcoming or is_timed(rules))
        if is_unseen and asked and submission.id > sitting.submission_id:
            sitting.submission_id = submission.id
            sitting.asked = asked
        return
    if sitting is None:
        sitting = Sitting(item_id=defence.id, members=[AttemptMember(user_id=member.user_id)])
        db.session.add(sitting)
    sitting.submission_id = submission.id
    sitting.asked = asked
    sitting.received_at = rules.now
    is_under_way = rules.live and rules.round
    sitting.is_required = not (rules.closed or is_under_way or is_past(rules.now + MIN_NOTICE, rules.closes_at))
    if not asked and (earlier := [passing_id for passing_id in passing_ids if passing_id < submission.id]):
        request_questions(submission.item, earlier[-1], member.user_id)
