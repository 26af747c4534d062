"""One student's paper: which questions they get, in which order and variant, and what they have saved in each."""

import hmac
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from app.core.database import db
from app.core.grouping import group_by
from app.core.installation import seeding_secret
from app.core.pages.versions import fingerprint
from app.domain.content.snapshots import question_of
from app.domain.courses.items.models import Item
from app.domain.work.answers.models import Draft
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.submissions.models import CodeSubmission, Use
from app.features.exams.models import Exam, ExamAttempt, ExamSave
from grading.questions import InvalidAnswer, Question, Response

Fields = Mapping[str, str]  # of one question's form, without the blank ones


def draw(exam: Exam, generator: random.Random) -> list[int]:
    """Return the ids of the questions of a new paper, in its order."""
    query = sa.select(Item.id, Item.number).filter_by(parent_id=exam.item_id, withdrawn_at=None).order_by(Item.position)
    drawn = []
    for number, pool in group_by(db.session.execute(query), lambda row: row.number).items():
        drawn += generator.sample([row.id for row in pool], min(exam.draw_counts[number - 1], len(pool)))
    generator.shuffle(drawn)
    return drawn


def variant_of(question: Question, paper: int | str, item_id: int) -> Any:
    """Return the wordings, order and values of the question on this paper. They are the same every time."""
    return question.draw(hmac.digest(seeding_secret(), f"exam {paper} {item_id}".encode(), "sha256"))


def response_in(fields: Fields, question: Question, variant: Any) -> Response | None:
    """Return the answer that the fields hold, or None if it is blank or incomplete."""
    try:
        return question.read_unconfirmed(variant, fields)
    except InvalidAnswer:
        return None


def content_token(fields: Fields, response: Response | None) -> str:
    """Return a token that is equal for two forms that say the same."""
    return fingerprint(response or dict(fields))


@dataclass
class PaperQuestion:
    """A question or an exercise, as the page of an attempt or of a preview shows it."""

    item: Item
    paper: int | str  # the attempt's id, or the seed of a preview
    fields: Fields = field(default_factory=dict)
    typed_at: datetime | None = None
    has_code: bool = False

    @property
    def is_exercise(self) -> bool:
        return isinstance(self.item.type, ExerciseKind)

    @cached_property
    def question(self) -> Question:
        # Questions of different pauses can have the same id, from which the ids of their elements are made.
        return question_of(self.item.snapshot_id).model_copy(update={"id": str(self.item.id)})

    @cached_property
    def variant(self) -> Any:
        return variant_of(self.question, self.paper, self.item.id)

    @cached_property
    def response(self) -> Response | None:
        return response_in(self.fields, self.question, self.variant) if self.fields else None

    @property
    def token(self) -> str:
        return content_token(self.fields, self.response)

    @property
    def state(self) -> str:
        return "answered" if self.has_code else state_of(self.fields, self.response)


def state_of(fields: Fields, response: Response | None) -> str:
    if response:
        return "answered"
    return "incomplete" if fields else "blank"


def blank_paper(item_ids: Sequence[int], paper: int | str) -> list[PaperQuestion]:
    items = {item.id: item for item in db.session.scalars(sa.select(Item).where(Item.id.in_(item_ids)))}
    return [PaperQuestion(items[item_id], paper) for item_id in item_ids]


def saves_of(user_id: int, item_ids: Sequence[int]) -> Sequence[ExamSave]:
    """Return the student's saves, oldest first. A question's last save is the one that counts."""
    query = sa.select(ExamSave).where(ExamSave.user_id == user_id, ExamSave.item_id.in_(item_ids))
    return db.session.scalars(query.order_by(ExamSave.typed_at, ExamSave.id)).all()


def paper_of(attempt: ExamAttempt, user_id: int) -> list[PaperQuestion]:
    paper = blank_paper(attempt.drawn, attempt.id)
    latest = {save.item_id: save for save in saves_of(user_id, attempt.drawn)}
    with_code = _exercises_with_code(user_id, [entry.item.id for entry in paper if entry.is_exercise])
    for entry in paper:
        entry.has_code = entry.item.id in with_code
        if save := latest.get(entry.item.id):
            entry.fields = save.fields
            entry.typed_at = save.typed_at
    return paper


def _exercises_with_code(user_id: int, item_ids: Sequence[int]) -> set[int]:
    saved = sa.select(Draft.item_id).filter_by(user_id=user_id).where(Draft.item_id.in_(item_ids))
    sent = sa.select(CodeSubmission.item_id).filter_by(user_id=user_id, use=Use.ATTEMPT)
    either = saved.union(sent.where(CodeSubmission.item_id.in_(item_ids)))
    return set(db.session.scalars(either)) if item_ids else set()
