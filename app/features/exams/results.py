"""A student's answers to an exam with their scores, for the student once the key is out and for staff."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from app.core.database import db
from app.domain.content.snapshots import question_of
from app.domain.courses.items.models import Item
from app.domain.courses.rules.grades import Grade
from app.domain.work.answers.models import Answer, Mark
from app.domain.work.answers.rubric import course_rubric
from app.domain.work.answers.scoring import answer_score
from app.domain.work.submissions.kind import ExerciseKind
from grading.questions import Criterion, Question


@dataclass(frozen=True)
class QuestionResult:
    grade: Grade
    answers: Sequence[Answer]  # more than one only after a merge of accounts

    @property
    def item(self) -> Item:
        return self.grade.rules.item

    @property
    def is_exercise(self) -> bool:
        return isinstance(self.item.type, ExerciseKind)

    @property
    def answer(self) -> Answer | None:
        """The answer that counts."""
        if self.item.type.keeps_drafts:
            return self.answers[-1] if self.answers else None
        return max(self.answers, key=lambda answer: answer_score(self.grade.rules, answer), default=None)

    @property
    def question(self) -> Question:
        return question_of((self.answer or self.item).snapshot_id)

    @property
    def mark(self) -> Mark | None:
        return db.session.get(Mark, self.answer.id) if self.answer else None

    @property
    def rubric(self) -> list[Criterion]:
        return course_rubric(self.item, self.answer.rubric_id if self.answer else self.item.snapshot_id)


def results_of(exam: Grade, user_id: int) -> list[QuestionResult]:
    """Return the results in the order of the student's paper."""
    query = sa.select(Answer).where(Answer.user_id == user_id, Answer.item_id.in_(exam.children)).order_by(Answer.id)
    answers = db.session.scalars(query).all()
    return [
        QuestionResult(grade, [answer for answer in answers if answer.item_id == item_id])
        for item_id, grade in exam.children.items()
    ]
