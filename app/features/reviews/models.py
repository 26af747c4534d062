"""Requests for review or for help, and the time that a course allows for reviews."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.database import NEVER_REUSE_IDS, Base, belongs_to, utcnow
from app.domain.comments.models import Comment
from app.domain.courses.items.models import Item
from app.domain.grades.formula.models import OutsideColumn
from app.domain.identity.models import User

Subject = Item | OutsideColumn


class ReviewWindow(Base):
    """How many days students have to ask for a review. A course without this row takes no requests."""

    __tablename__ = "review_windows"

    course_id: Mapped[int] = mapped_column(belongs_to("courses.id"), primary_key=True)
    days: Mapped[int]
    since: Mapped[datetime] = mapped_column(default=utcnow)  # scores that were out before count from then


class ReviewRequest(Base):
    """A student's request that a score be reviewed or, if it has a `question`, for help with their code."""

    __tablename__ = "review_requests"
    __table_args__ = (sa.CheckConstraint("(item_id IS NULL) <> (column_id IS NULL)", "subject"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    course_id: Mapped[int] = mapped_column(belongs_to("courses.id"), index=True)
    user_id: Mapped[int] = mapped_column(belongs_to("users.id"), index=True)
    item_id: Mapped[int | None] = mapped_column(belongs_to("items.id"), index=True)
    column_id: Mapped[int | None] = mapped_column(belongs_to("outside_columns.id"), index=True)
    # The comment that puts the request beside its line. The reply is a comment there too.
    question_id: Mapped[int | None] = mapped_column(belongs_to("comments.id"), index=True)
    grounds: Mapped[str]
    asked_at: Mapped[datetime] = mapped_column(default=utcnow)
    withdrawn_at: Mapped[datetime | None]
    answered_at: Mapped[datetime | None]
    answerer_id: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id", ondelete="SET NULL"))
    reply: Mapped[str] = mapped_column(default="")  # blank where all were answered at once, to close the term
    # From 0 to 1. They record the exchange, and no grade is read from them.
    score_when_asked: Mapped[float]
    score_when_answered: Mapped[float | None]

    student: Mapped[User] = relationship(foreign_keys=user_id)
    answerer: Mapped[User | None] = relationship(foreign_keys=answerer_id)
    item: Mapped[Item | None] = relationship()
    column: Mapped[OutsideColumn | None] = relationship()
    question: Mapped[Comment | None] = relationship()

    @property
    def subject(self) -> Subject:
        subject = self.item or self.column
        assert subject is not None
        return subject

    @property
    def is_open(self) -> bool:
        return not (self.withdrawn_at or self.answered_at)

    @property
    def changed_the_score(self) -> bool:
        return bool(self.answered_at) and not is_same_score(self.score_when_asked, self.score_when_answered)


IS_OPEN = ReviewRequest.withdrawn_at.is_(None) & ReviewRequest.answered_at.is_(None)
IS_FOR_HELP = ReviewRequest.question_id.is_not(None)


def is_same_score(score: float | None, other: float | None) -> bool:
    return score is other if score is None or other is None else abs(score - other) < 1e-9
