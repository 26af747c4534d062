"""Update teams and their work when an account is erased or merged. The caller locks the items."""

import json
import re
from pathlib import PurePath

import sqlalchemy as sa

from app.core.database import db
from app.core.jobs.models import Job
from app.domain.courses.items.models import Item
from app.domain.identity.models import User
from app.domain.work.answers.models import Answer
from app.domain.work.attempts.teams import remove_member, teams_of
from app.domain.work.submissions import tasks
from app.domain.work.submissions.models import CodeSubmission, HandIn, Result, SentFile, SubmissionShare
from app.domain.work.submissions.sharing import belongs_to_student, owners_of
from app.domain.work.teams.models import TeamInvitation

ERASED = "..."
FULL_NAME = re.compile(r"[^\W\d][\w.'-]*( [\w.'-]+)+")


def _without_signature(text: str, person: User) -> str:
    """Take a full name and an address out of code or JSON. Unlike one word or a number, they cannot be code."""
    signatures = [person.email, person.name if FULL_NAME.fullmatch(person.name) else None]
    for signature in filter(None, signatures):
        for spelling in (signature, json.dumps(signature)[1:-1]):
            # In JSON, the start of a line follows the letter of "\n".
            text = re.sub(rf"(?:(?<!\w)|(?<=\\n)){re.escape(spelling)}(?!\w)", ERASED, text, flags=re.IGNORECASE)
    return text


def _give_to_partner(submission: CodeSubmission, partner: User) -> None:
    results = db.session.scalars(sa.select(Result.id).filter_by(submission_id=submission.id))
    grading = (Job.task == tasks.grade.name) & (Job.subject == str(submission.id))
    steps = [step.name for step in (tasks.explain, tasks.narrow, tasks.locate)]
    diagnosing = Job.task.in_(steps) & Job.subject.in_(map(str, results))
    db.session.execute(sa.update(Job).where(grading | diagnosing).values(user_id=partner.id))
    db.session.execute(sa.delete(SubmissionShare).filter_by(submission_id=submission.id, user_id=partner.id))
    same = {"item_id": submission.item_id, "user_id": partner.id, "digest": submission.digest}
    if db.session.scalar(sa.select(CodeSubmission.id).filter_by(**same).limit(1)):
        submission.digest += f"-{submission.id}"
    submission.user_id = partner.id
    submission.sender_erased = True


def _other_student(person: User, **version: int) -> int | None:
    """Return somebody else who has handed in this version for marking."""
    return db.session.scalar(
        sa.select(sa.func.min(HandIn.user_id)).filter_by(**version).where(HandIn.user_id != person.id)
    )


def _leave_versions(submission: CodeSubmission, person: User) -> None:
    """Leave a shared submission's files, and the answers that carry its marks, to the partners who have them."""
    for file in db.session.scalars(sa.select(SentFile).filter_by(submission_id=submission.id)).all():
        suffix = PurePath(file.filename).suffix
        file.filename = f"{submission.item.slug}{suffix}"
        if suffix.lower() == ".ipynb":
            text = file.content.decode(errors="surrogateescape")
            file.content = _without_signature(text, person).encode(errors="surrogateescape")
        if file.user_id == person.id:
            came_with_code = file.received_at == submission.received_at
            file.user_id = (
                submission.user_id if came_with_code else _other_student(person, file_id=file.id) or person.id
            )
    answers = sa.select(Answer).filter_by(user_id=person.id).join(HandIn).filter_by(submission_id=submission.id)
    last_attempt = sa.select(sa.func.max(Answer.attempt)).filter_by(item_id=submission.item_id)
    for answer in db.session.scalars(answers).unique().all():
        if partner_id := _other_student(person, answer_id=answer.id):
            answer.attempt = (db.session.scalar(last_attempt) or 0) + 1
            answer.user_id = partner_id


def leave_work_to_partners(course_id: int, user_id: int) -> None:
    """Before a student is erased, give their partners the work that they share, without the student's name."""
    shared = sa.select(CodeSubmission).join(Item).filter_by(course_id=course_id).where(belongs_to_student(user_id))
    shared = shared.where(CodeSubmission.id.in_(sa.select(SubmissionShare.submission_id)))
    for submission in db.session.scalars(shared).all():
        person = db.session.get_one(User, user_id)
        sender, *partners = owners_of(submission)
        if sender is person:
            _give_to_partner(submission, partners[0])
        if submission.filename:  # students name files after themselves
            submission.filename = f"{submission.item.slug}{PurePath(submission.filename).suffix}"
        submission.source = _without_signature(submission.source, person)
        for result in db.session.scalars(sa.select(Result).filter_by(submission_id=submission.id)).all():
            result.report = _without_signature(result.report, person)
        _leave_versions(submission, person)
    for team in teams_of(user_id):
        if db.session.get_one(Item, team.item_id).course_id == course_id:
            remove_member(team, user_id)
    db.session.flush()


def merge_teams(kept: User, gone: User) -> None:
    """Before `gone`'s rows go to `kept`, leave one person with one team in each exercise and each submission once."""
    both = (kept.id, gone.id)
    with_own_team = {team.item_id for team in teams_of(kept.id)}
    for team in teams_of(gone.id):
        if team.item_id in with_own_team:
            remove_member(team, gone.id)
    sent = sa.select(CodeSubmission.id).where(CodeSubmission.user_id.in_(both))
    twice = SubmissionShare.user_id.in_(both) & SubmissionShare.submission_id.in_(sent)
    db.session.execute(sa.delete(SubmissionShare).where(twice))
    invited = (TeamInvitation.sender_id == gone.id) | (TeamInvitation.recipient_id == gone.id)
    db.session.execute(sa.delete(TeamInvitation).where(invited))
