"""A student's three actions: begin, save a question, and hand in. The caller holds `locked_rules` of the exam."""

import random
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from flask_babel import _

from app.core.database import db
from app.core.refusal import Refusal
from app.domain.content.snapshots import question_of
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.admission import require_accepting
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.work.answers.models import Answer
from app.domain.work.attempts.models import GRACE, AttemptMember
from app.domain.work.submissions.submitting import lock_team
from app.features.exams.clock import is_running, window_end
from app.features.exams.models import Exam, ExamAttempt, ExamSave
from app.features.exams.paper import Fields, content_token, draw, response_in, state_of, variant_of
from app.features.exams.queries import attempt_of
from app.features.exams.room_code import require_room_code
from app.features.exams.tasks import keep_collecting
from grading.lessons import Exercise
from grading.questions import Response

MAX_SAVED_CHARACTERS = 20_000  # in all the fields of a question
MAX_VERSIONS = 200  # for one student and question

# Built once: a full hall runs them for every save.
_SNAPSHOT = sa.select(Item.snapshot_id).where(Item.id == sa.bindparam("item"), Item.kind != Exercise.kind)
_IS_SAVE = (ExamSave.item_id == sa.bindparam("item")) & (ExamSave.user_id == sa.bindparam("user"))
_VERSIONS = sa.select(sa.func.count()).where(_IS_SAVE).correlate(None).scalar_subquery().label("versions")
_LATEST = (
    sa.select(ExamSave.id, ExamSave.fields, ExamSave.typed_at, _VERSIONS)
    .where(_IS_SAVE)
    .order_by(ExamSave.typed_at.desc(), ExamSave.id.desc())
    .limit(1)
)
_OLDEST = sa.select(ExamSave.id).where(_IS_SAVE).order_by(ExamSave.typed_at).limit(1)
_INSERT_SAVE = sa.insert(ExamSave)
_INSERT_ANSWER = sa.insert(Answer)
_DELETE_SAVE = sa.delete(ExamSave).where(ExamSave.id == sa.bindparam("save"))
_DELETE_ANSWER = sa.delete(Answer).where(Answer.item_id == sa.bindparam("item"), Answer.user_id == sa.bindparam("user"))


class Change(NamedTuple):
    item_id: int
    fields: Fields
    typed_at: datetime
    # The `content_token` that a plain form was made with. If it still says the same, nothing is saved: so a page that
    # was left open cannot undo what was done on another.
    shown: str = ""


class TimeIsUp(Refusal):
    """The page keeps the change, and sends it again if staff add time."""


def can_begin(rules: RulesInEffect) -> bool:
    return rules.accepting and rules.now < window_end(rules) - GRACE


def begin(student: Membership, rules: RulesInEffect, room_code: str) -> None:
    """Draw the student's paper and start their clock, unless they have begun."""
    lock_team(student, ())
    if attempt_of(rules.item.id, student.user_id):
        return
    if not can_begin(rules):
        require_accepting(rules)
        raise Refusal(_("This exam has closed."))
    exam = db.session.get_one(Exam, rules.item.id, populate_existing=True)
    require_room_code(exam, student.user_id, room_code, rules.now)
    drawn = draw(exam, random.SystemRandom())
    attempt = ExamAttempt(item_id=exam.item_id, drawn=drawn, members=[AttemptMember(user_id=student.user_id)])
    attempt.begin(rules)
    db.session.add(attempt)
    keep_collecting(rules.item)


def save(rules: RulesInEffect, attempt: ExamAttempt, user_id: int, change: Change) -> str:
    """Keep the change and, unless a later one is there, make it the student's answer. Return the question's state.

    The caller locks the attempt.
    """
    item_id, fields, typed_at, shown = change
    connection = db.session.connection()
    cell = {"item": item_id, "user": user_id}
    snapshot_id = connection.scalar(_SNAPSHOT, cell) if item_id in attempt.drawn else None
    if snapshot_id is None:
        raise Refusal(_("That question is not in your exam."))
    if sum(len(name) + len(value) for name, value in fields.items()) > MAX_SAVED_CHARACTERS:
        raise Refusal(_("That is too long, so it was not saved. What you had saved before stands."))
    question = question_of(snapshot_id)
    variant = variant_of(question, attempt.id, item_id)
    response = response_in(fields, question, variant)
    latest = connection.execute(_LATEST, cell).first()
    state = state_of(fields, response)
    if latest and typed_at < latest.typed_at:
        state = state_of(latest.fields, response_in(latest.fields, question, variant))
    is_repeat = latest and latest.fields == fields and latest.typed_at >= typed_at
    if is_repeat or shown == content_token(fields, response):
        return state
    if not is_running(attempt, rules):
        if latest and latest.fields == fields:
            return state
        raise TimeIsUp(_("The exam had ended, so this change was not counted. What was saved before stands."))

    row = {"item_id": item_id, "user_id": user_id, "received_at": rules.now}
    connection.execute(_INSERT_SAVE, row | {"fields": fields, "typed_at": typed_at})
    is_newest = latest is None or typed_at >= latest.typed_at
    if latest and is_newest and _only_adds_to(latest.fields, fields):
        connection.execute(_DELETE_SAVE, {"save": latest.id})
    elif latest and latest.versions >= MAX_VERSIONS:
        connection.execute(_DELETE_SAVE, {"save": connection.scalar(_OLDEST, cell)})
    if is_newest and not (latest and latest.fields == fields):
        if latest:
            connection.execute(_DELETE_ANSWER, cell)
        if response:
            connection.execute(_INSERT_ANSWER, row | _answer_columns(snapshot_id, response))
    return state


def _answer_columns(snapshot_id: str, response: Response) -> dict[str, object]:
    return {"attempt": 1, "snapshot_id": snapshot_id, "rubric_id": snapshot_id, "response": response}


def _only_adds_to(earlier: Fields, later: Fields) -> bool:
    """Whether the later text is the earlier one with something inserted. Then the earlier need not be kept."""
    old, new = earlier.get("text"), later.get("text")
    if not (old and new and len(new) >= len(old)):
        return False
    insertion = next((index for index, (was, now) in enumerate(zip(old, new, strict=False)) if was != now), len(old))
    return new.endswith(old[insertion:])


def hand_in(rules: RulesInEffect, attempt: ExamAttempt) -> None:
    if is_running(attempt, rules):
        attempt.handed_in_at = rules.now
