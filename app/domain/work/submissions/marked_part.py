"""An exercise's marked part: the files that students send, and which version of their work staff mark.

A version is an attempt's code, or a notebook or zip that came with it or after it. The one that was sent last is
marked, except that code alone does not displace a file. A student may choose an earlier one instead.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sa
from flask_babel import _
from sqlalchemy.orm import joinedload
from werkzeug.datastructures import FileStorage

from app.core.database import db
from app.core.grouping import group_by
from app.core.refusal import Refusal
from app.domain.courses.items.models import Item
from app.domain.courses.rules.admission import require_accepting, rules_for
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.work.answers.models import Answer
from app.domain.work.attempts.teams import partners_of
from app.domain.work.submissions.models import CodeSubmission, HandIn, SentFile, Use
from app.domain.work.submissions.sharing import belongs_to_student, for_each_owner, is_owner
from grading.lessons import MarkedPart
from grading.runner import is_script, read_upload

# For each student and exercise. A new attempt's file is kept even beyond it.
MAX_FILES = 30
LAST_CHOSEN_FIRST = (HandIn.position.desc(), HandIn.answer_id.desc())


class Upload(NamedTuple):
    """A notebook or a zip, as it arrived."""

    filename: str
    content: bytes


def kept_file(file: FileStorage | None) -> Upload | None:
    """Return a file that `read_upload` has accepted, unless it is a mere script, whose source says it all."""
    if not file:
        return None
    file.seek(0)
    upload = Upload(file.filename or "", file.read())
    return None if is_script(*upload) else upload


def read_file(file: FileStorage) -> tuple[str, Upload | None]:
    """Return an uploaded file's source, and what is kept of it. Raises UploadRefused."""
    return read_upload(file.filename or "", file.read()), kept_file(file)


def hand_ins_of(item: Item, user_id: int) -> Sequence[HandIn]:
    """Return the student's versions that went to staff, starting with the one to be marked."""
    query = sa.select(HandIn).filter_by(user_id=user_id).join(HandIn.answer).filter_by(item_id=item.id)
    query = query.options(joinedload(HandIn.file), joinedload(HandIn.mark))
    return db.session.scalars(query.order_by(*LAST_CHOSEN_FIRST)).all()


def answered_by(user_id: int) -> sa.ColumnElement[bool]:
    """Return the condition that an `Answer` is this student's, or one that a partner handed in for them."""
    return (Answer.user_id == user_id) | Answer.id.in_(sa.select(HandIn.answer_id).filter_by(user_id=user_id))


def _is_for(user_id: int | sa.ColumnElement[int]) -> sa.ColumnElement[bool]:
    """Return the condition that a file is this student's, given that its submission is.

    A file that came after its submission may be from a partner who has since left the team.
    """
    is_handed_in = sa.exists().where(HandIn.file_id == SentFile.id, HandIn.user_id == user_id)
    return (SentFile.user_id == user_id) | (SentFile.received_at == CodeSubmission.received_at) | is_handed_in


def files_of(item: Item, user_id: int) -> Sequence[SentFile]:
    """Return the student's files, newest first, without their contents."""
    query = sa.select(SentFile).join(CodeSubmission).filter_by(item_id=item.id)
    query = query.where(belongs_to_student(user_id), _is_for(user_id))
    return db.session.scalars(query.order_by(SentFile.id.desc())).all()


def _team(rules: RulesInEffect, sender_id: int, submission: CodeSubmission) -> list[int]:
    """Return the sender, and those of their present partners who share the submission and still have time."""
    return [sender_id] + [
        partner.user_id
        for partner in partners_of(rules.item, sender_id)
        if is_owner(submission, partner.user_id) and not replace(rules_for(partner, rules.item), now=rules.now).closed
    ]


def _new_answer(submission: CodeSubmission, file: SentFile | None, attempt: int) -> Answer:
    """Return the answer by which staff mark this version. `attempt` is its number among all those of the item."""
    sent = file or submission
    return Answer(
        item_id=submission.item_id,
        user_id=sent.user_id,
        attempt=attempt,
        snapshot_id=submission.snapshot_id,
        rubric_id=submission.snapshot_id,
        response={},
        received_at=sent.received_at,
    )


def _hand_in(submission: CodeSubmission, file: SentFile | None, student_ids: Iterable[int]) -> None:
    """Make this version the one to be marked. It keeps the time at which it first arrived, and any mark."""
    last = sa.select(sa.func.max(HandIn.position), sa.func.max(Answer.attempt)).join(HandIn.answer)
    last_position, last_attempt = db.session.execute(last.where(Answer.item_id == submission.item_id)).one()
    version = {"submission_id": submission.id, "file_id": file and file.id}
    answer = db.session.scalar(sa.select(Answer).join(HandIn).filter_by(**version).limit(1))
    if answer is None:
        answer = _new_answer(submission, file, (last_attempt or 0) + 1)
        db.session.add(answer)
        db.session.flush()
    for student_id in student_ids:
        db.session.merge(HandIn(answer_id=answer.id, user_id=student_id, position=(last_position or 0) + 1, **version))


def choose_version(rules: RulesInEffect, user_id: int, submission: CodeSubmission, file: SentFile | None) -> None:
    """Have this version marked, for the student and their team. The caller holds the team's lock."""
    require_accepting(rules)
    _hand_in(submission, file, _team(rules, user_id, submission))


def keep_version(
    rules: RulesInEffect, user_id: int, submission: CodeSubmission, upload: Upload | None, *, is_graded: bool = True
) -> None:
    """Keep the file of an attempt, new or repeated, and hand in this version if the exercise has a marked part.

    Without `is_graded`, the file's code is not the submission's. The caller holds the team's lock.
    """
    is_marked = bool(rules.item.marked_part)
    file = None
    if upload:
        files = files_of(rules.item, user_id)
        digest = hashlib.sha256(upload.content).hexdigest()
        file = next((kept for kept in files if (kept.submission_id, kept.digest) == (submission.id, digest)), None)
        if file is None and (rules.accepting or is_marked):
            require_accepting(rules)
            if len(files) >= MAX_FILES and submission.received_at != rules.now:
                raise Refusal(_("You have already sent %(limit)s files for this exercise.", limit=MAX_FILES))
            file = SentFile(submission_id=submission.id, user_id=user_id, received_at=rules.now, digest=digest)
            file.filename, file.content, file.is_graded = upload.filename[-120:], upload.content, is_graded
            db.session.add(file)
            db.session.flush()
    if is_marked and rules.accepting:
        chosen = next(iter(hand_ins_of(rules.item, user_id)), None)
        if file or not (chosen and chosen.file):
            choose_version(rules, user_id, submission, file)


def pool_versions(rules_by_student: Mapping[int, RulesInEffect]) -> None:
    """Give each member of a new team the others' versions of the submissions that they share, with any mark."""
    versions = [hand_in for user_id, rules in rules_by_student.items() for hand_in in hand_ins_of(rules.item, user_id)]
    for version in sorted(versions, key=lambda version: version.position):
        fields = {name: getattr(version, name) for name in ("answer_id", "submission_id", "file_id", "position")}
        for user_id, rules in rules_by_student.items():
            if is_owner(version.submission, user_id) and not replace(rules, now=version.answer.received_at).closed:
                db.session.merge(HandIn(user_id=user_id, **fields))


def set_marked_part(item: Item, part: MarkedPart) -> None:
    """Store the marked part of an exercise, which is locked."""
    if not item.marked_part:
        _hand_in_existing_work(item)
    item.marked_part = part.model_dump(mode="json")


def _hand_in_existing_work(item: Item) -> None:
    """Hand in each student's last file, or else their last attempt. Nothing was handed in before."""
    attempts = sa.select(CodeSubmission.user_id, CodeSubmission.id).filter_by(item_id=item.id, use=Use.ATTEMPT)
    owned = for_each_owner(attempts).subquery()
    query = sa.select(owned.c.user_id, CodeSubmission, SentFile)
    query = query.join_from(owned, CodeSubmission, CodeSubmission.id == owned.c.id)
    query = query.outerjoin(SentFile, (SentFile.submission_id == CodeSubmission.id) & _is_for(owned.c.user_id))
    rows = db.session.execute(query.order_by(sa.func.coalesce(SentFile.id, 0), CodeSubmission.id))
    last = {student_id: (submission, file) for student_id, submission, file in rows}
    for number, ((submission, file), student_ids) in enumerate(group_by(last, last.__getitem__).items(), 1):
        version = {"answer": _new_answer(submission, file, number), "submission": submission, "file": file}
        db.session.add_all(HandIn(user_id=student_id, position=number, **version) for student_id in student_ids)
    db.session.flush()
