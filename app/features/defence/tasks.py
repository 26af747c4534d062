"""Generate a defence's questions in the background, and assign them to the student. Each partner has their own."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.jobs.models import Job, Lane
from app.core.jobs.preemption import wait_for_graders
from app.core.jobs.queue import Save, task
from app.core.jobs.worker import worker_grader
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.access import grading_job, is_installed
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import lock_member, student_user_ids
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.admission import locked_rules
from app.domain.courses.rules.in_effect import RulesInEffect, is_past
from app.domain.work.attempts.models import AttemptMember, is_timed
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.submissions.seeds import personal_seed
from app.domain.work.submissions.sharing import belongs_to_student
from app.domain.work.submissions.tasks import attempt_passed, lesson_folder, running_grader
from app.features.defence.models import QuestionSet, Sitting
from app.features.defence.queries import defence_of, latest_passing, passing, questions_asked, questions_on, sittings_of

# In its lane: after the quick part of other students' diagnoses, and before the searches for a faulty line.
QUEUE_DELAY = timedelta(minutes=5)
MIN_NOTICE = timedelta(minutes=15)  # questions that are ready closer than this to the deadline are optional


def lock_student_rules(member: Membership, defence: Item, now: datetime) -> RulesInEffect | None:
    """Return the student's rules. Until the commit, their other requests wait and the key cannot come out."""
    rules = locked_rules(member, defence.id, now)
    lock_member(member.course_id, member.user_id)
    return rules


def job_subject(submission_id: int, user_id: int) -> str:
    return f"{submission_id}-{user_id}"


def submission_id_of(job: Job) -> int:
    return int(job.subject.partition("-")[0])


def request_questions(exercise: Item, submission_id: int, user_id: int, *, behind: timedelta = QUEUE_DELAY) -> None:
    if is_installed(exercise):
        subject = job_subject(submission_id, user_id)
        make_questions.enqueue(subject, user_id=user_id, behind=behind, **grading_job(exercise))


def request_missing(defence: Item, exercise: Item, user_id: int | None = None) -> bool:
    """Queue questions for passing code that has none, as after a regrade. Return whether there was any."""
    has_questions = questions_asked(defence)
    queued = set(db.session.scalars(sa.select(Job.subject).filter_by(task=make_questions.name)))
    students = set(db.session.scalars(student_user_ids(defence.course_id))) if user_id is None else {user_id}
    wanted = {
        author: submission_id
        for author, submission_id in latest_passing(exercise, user_id).items()
        if author in students and author not in has_questions and job_subject(submission_id, author) not in queued
    }
    for author, submission_id in wanted.items():
        request_questions(exercise, submission_id, author)
    return bool(wanted)


@attempt_passed.connect
def _on_passing(submission: CodeSubmission, *, user_ids: list[int]) -> None:
    if defence_of(submission.item):
        for user_id in user_ids:
            request_questions(submission.item, submission.id, user_id)


@task("defence-questions", Lane.DIAGNOSES, max_tries=2)
def make_questions(job: Job) -> Save | None:
    wait_for_graders(job)
    if (submission := db.session.get(CodeSubmission, submission_id_of(job))) is None:
        return None
    user_id = job.user_id or submission.user_id
    snapshot_id = job.needs or job.arguments["snapshot"]
    made = None
    if questions_on(submission.id, user_id) is None:
        folder = lesson_folder(job, submission.item.content_lesson_id)
        exercise = exercise_of(snapshot_id)
        source = submission.source
        is_sender = user_id == submission.user_id and not submission.sender_erased
        seed = submission.seed if is_sender else personal_seed(user_id, source)
        with running_grader():
            made = worker_grader().defence(folder, exercise, source, seed)

    def save() -> None:
        # The student may have been erased meanwhile.
        still_theirs = sa.select(CodeSubmission.id).filter_by(id=submission.id).where(belongs_to_student(user_id))
        if not db.session.scalar(still_theirs):
            return
        questions = questions_on(submission.id, user_id)
        if made and not questions:
            content = made.model_dump_json()
            questions = QuestionSet(submission=submission, user_id=user_id, snapshot_id=snapshot_id, content=content)
            db.session.add(questions)
        if questions and (defence := defence_of(submission.item)):
            _assign(defence, questions)

    return save


def _assign(defence: Item, questions: QuestionSet) -> None:
    """Put the questions in their student's sitting.

    Newer code replaces older only while no question can have been seen, so uploading again draws no other questions.
    """
    submission = questions.submission
    asked = len(questions.defence.questions)
    member = db.session.get(Membership, (defence.course_id, questions.user_id))
    passing_ids = [row.id for row in db.session.execute(passing([submission.item], questions.user_id))]
    if member is None or submission.id not in passing_ids:
        return
    if (rules := lock_student_rules(member, defence, utcnow())) is None:
        return
    sitting = next(reversed(sittings_of(defence, member.user_id)), None)
    if sitting and sitting.asked:
        is_unseen = not sitting.is_begun and (rules.upcoming or is_timed(rules))
        if is_unseen and asked and submission.id > sitting.questions.submission_id:
            sitting.questions = questions
            sitting.asked = asked
        return
    if sitting is None:
        sitting = Sitting(item_id=defence.id, members=[AttemptMember(user_id=member.user_id)])
        db.session.add(sitting)
    sitting.questions = questions
    sitting.asked = asked
    sitting.received_at = rules.now
    is_under_way = rules.live and rules.round
    sitting.is_required = not (rules.closed or is_under_way or is_past(rules.now + MIN_NOTICE, rules.closes_at))
    if not asked and (earlier := [passing_id for passing_id in passing_ids if passing_id < submission.id]):
        request_questions(submission.item, earlier[-1], member.user_id)
