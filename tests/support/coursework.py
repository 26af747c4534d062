"""Store a student's work directly, for tests that need a whole class of it."""

import itertools

import sqlalchemy as sa

from app.core.database import db, utcnow
from app.domain.comments.models import Comment
from app.domain.content.snapshots import question_of
from app.domain.courses.items.models import Item
from app.domain.work.answers.models import Answer
from app.domain.work.submissions.models import CodeSubmission, Result
from grading.questions import Wording

_serial = itertools.count()


def _store(model, item, student, **fields):
    row = model(item_id=item.id, user_id=student.id, snapshot_id=item.snapshot_id, received_at=utcnow(), **fields)
    db.session.add(row)
    db.session.flush()
    return row


def stored_answers(kind, **columns):
    return db.session.scalars(
        sa.select(Answer).filter_by(**columns).join(Item).filter_by(kind=kind).order_by(Answer.id)
    ).all()


def as_form(choices):
    return {f"s{index}": str(choice).lower() for index, choice in enumerate(choices)}


def vote(item, student, wrong=(), *, mirrored=False, attempt=1, live_round=0):
    """Judge the block rightly, except at the positions in `wrong`."""
    wordings = [Wording(statement, mirrored) for statement in question_of(item.snapshot_id).statements]
    choices = [wording.key({}) != (index in wrong) for index, wording in enumerate(wordings)]
    response = question_of(item.snapshot_id).read(wordings, as_form(choices))
    return _store(
        Answer, item, student, response=response, attempt=attempt, live_round=live_round, rubric_id=item.snapshot_id
    )


def write(item, student, text, attempt=1):
    return _store(Answer, item, student, response={"text": text}, attempt=attempt, rubric_id=item.snapshot_id)


def program(item, student, score=None, mistakes=(), *, source="", use="attempt", set_aside=False):
    details = {"filename": "", "digest": str(next(_serial)), "seed": 0}
    submission = _store(CodeSubmission, item, student, source=source, use=use, set_aside=set_aside, **details)
    if score is not None:
        verdict = {"score": score, "mistakes": list(mistakes), "report": f'{{"score": {score}}}'}
        db.session.add(Result(submission_id=submission.id, is_current=True, snapshot_id=item.snapshot_id, **verdict))
    return submission


def stored_comments(**columns):
    return db.session.scalars(sa.select(Comment).filter_by(**columns).order_by(Comment.id)).all()
