"""A defence's questions, and a student's attempts at them."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.database import NEVER_REUSE_IDS, Base, belongs_to, utcnow
from app.core.pages.languages import language
from app.domain.content.snapshots import exercise_of
from app.domain.work.attempts.models import Attempt
from app.domain.work.submissions.models import CodeSubmission
from grading.reports import Defence, RenderedQuestion, render_defence


class QuestionSet(Base):
    """One student's questions on a submission, with their keys. They are made once, and never changed."""

    __tablename__ = "defence_questions"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    submission_id: Mapped[int] = mapped_column(belongs_to("submissions.id"), index=True)
    user_id: Mapped[int] = mapped_column(belongs_to("users.id"), index=True)
    snapshot_id: Mapped[str] = mapped_column(sa.ForeignKey("snapshots.digest"))  # the exercise whose checks were run
    content: Mapped[str]
    made_at: Mapped[datetime] = mapped_column(default=utcnow)

    submission: Mapped[CodeSubmission] = relationship()

    @property
    def defence(self) -> Defence:
        return Defence.model_validate_json(self.content)

    @property
    def worded(self) -> list[RenderedQuestion]:
        return render_defence(self.defence, exercise_of(self.snapshot_id), language())


class Sitting(Attempt):
    """One attempt at a defence. The first is there from when the student's questions are made."""

    __tablename__ = "defence_sittings"

    id: Mapped[int] = mapped_column(belongs_to("attempts.id"), primary_key=True)
    questions_id: Mapped[int] = mapped_column(belongs_to("defence_questions.id"), index=True)
    asked: Mapped[int]  # 0 where no question could be made
    is_required: Mapped[bool]  # the questions were ready in good time, so not to answer them is to miss them
    received_at: Mapped[datetime]  # the latest choice
    choices: Mapped[dict[str, Any]] = mapped_column(default=dict)  # option index, by question index
    correct: Mapped[int] = mapped_column(default=0)

    questions: Mapped[QuestionSet] = relationship()
