"""Send one note to all the students who made a mistake, or withdraw it. The caller locks the course."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import joinedload

from app.core.audit import record
from app.core.database import db, utcnow
from app.core.pages.languages import plain
from app.core.pages.versions import fingerprint
from app.domain.comments.models import WHOLE_CODE, Comment, CommentKind, Note
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Course, Membership
from app.domain.work.submissions.models import CodeSubmission, Result
from app.domain.work.submissions.presentation import cited_line
from grading.text import Text

SENT = "note-sent"
WITHDRAWN = "note-withdrawn"


class Work(NamedTuple):
    """Where a student made the mistake."""

    item_id: int
    submission_id: int | None = None


@dataclass(frozen=True)
class Audience:
    """A mistake, and the students who can be sent a note about it."""

    lesson_id: str
    title: Text
    work: Mapping[int, Work]  # by student
    key_items: Sequence[Item] = ()

    @property
    def topic(self) -> str:
        return fingerprint([self.lesson_id, self.title])


class SentNote(NamedTuple):
    note: Note
    student_ids: set[int]


def notes_about(course: Course, audience: Audience) -> list[SentNote]:
    """Return the notes about the mistake, newest first, whichever section they went to."""
    query = sa.select(Note).filter_by(course_id=course.id, topic=audience.topic).order_by(Note.id.desc())
    return [
        SentNote(note, set(db.session.scalars(sa.select(Comment.user_id).filter_by(note_id=note.id))))
        for note in db.session.scalars(query).all()
    ]


def cited_lines(audience: Audience) -> dict[int | None, int]:
    """Return the line that each submission's report cites. It reads every report, so call it before locking."""
    query = sa.select(CodeSubmission).where(
        CodeSubmission.id.in_([work.submission_id for work in audience.work.values()])
    )
    query = query.options(
        sa.orm.undefer(CodeSubmission.source), joinedload(CodeSubmission.result).undefer(Result.report)
    )
    submissions = db.session.scalars(query.execution_options(yield_per=50))
    return {submission.id: cited_line(submission) or WHOLE_CODE for submission in submissions}


def send_note(by: Membership, audience: Audience, text: str, lines: Mapping[int | None, int]) -> Collection[int]:
    """Send the note to those of the audience who do not have these words yet, and return their ids."""
    earlier = (sent for sent in notes_about(by.course, audience) if not sent.note.withdrawn_at)
    new = Note(
        course_id=by.course_id,
        topic=audience.topic,
        title=audience.title,
        key_item_ids=[item.id for item in audience.key_items],
        text=text,
        author_id=by.user_id,
    )
    note, have_it = next((sent for sent in earlier if sent.note.text == text), (new, set[int]()))
    enrolled = set(db.session.scalars(student_user_ids(by.course_id)))  # one may have been erased meanwhile
    student_ids = (audience.work.keys() & enrolled) - have_it
    for student_id in student_ids:
        work = audience.work[student_id]
        where = work._asdict() | {"line": lines.get(work.submission_id, WHOLE_CODE)}
        db.session.add(
            Comment(kind=CommentKind.NOTE, note=note, user_id=student_id, text=text, author_id=by.user_id, **where)
        )
    if student_ids:
        changes = {
            "mistake": (None, plain(note.title)),
            "comment": (None, text),
            "recipients": (None, len(student_ids)),
        }
        record(by, SENT, changes)
    return student_ids


def withdraw_note(by: Membership, note: Note) -> None:
    if not note.withdrawn_at:
        note.withdrawn_at = utcnow()
        db.session.execute(sa.update(Comment).filter_by(note_id=note.id).values(deleted_at=note.withdrawn_at))
        record(by, WITHDRAWN, {"mistake": (None, plain(note.title)), "comment": (note.text, None)})
