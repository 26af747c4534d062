from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.accounts.models import User
from app.database import Base, belongs_to, utcnow


class Mark(Base):
    """A mark that staff gave or confirmed. Its points follow from the course's rubric."""

    __tablename__ = "marks"

    answer_id: Mapped[int] = mapped_column(belongs_to("open_answers.id"), primary_key=True)
    criteria: Mapped[list[str]]  # ids of those met
    comment: Mapped[str] = mapped_column(default="")
    marker_id: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id", ondelete="SET NULL"))
    version: Mapped[int] = mapped_column(default=1)  # a marker who saw another version gets a conflict
    marked_at: Mapped[datetime] = mapped_column(default=utcnow)


class Source(StrEnum):
    LEARNER = "learner"
    LANGUAGE_MODEL = "language-model"


class Suggestion(Base):
    """A machine's guess at a mark. No grade reads it. Once the answer is marked it stays, to be compared."""

    __tablename__ = "suggestions"

    answer_id: Mapped[int] = mapped_column(belongs_to("open_answers.id"), primary_key=True)
    source: Mapped[str] = mapped_column(primary_key=True)
    rubric_digest: Mapped[str]  # of the wording that it was made for
    criteria: Mapped[list[str]]
    score: Mapped[float | None]  # None where the language model's reply could not be used
    quotations: Mapped[dict[str, Any]] = mapped_column(default=dict)  # by criterion id
    # Such a mark says little about whether staff agree.
    confirmed_in_bulk: Mapped[bool] = mapped_column(default=False)


class Sorting(Base):
    """Which of a question's answers are alike, and how up to date that and the learner's suggestions are."""

    __tablename__ = "sortings"

    item_id: Mapped[int] = mapped_column(belongs_to("items.id"), primary_key=True)
    answers_digest: Mapped[str]
    marks_digest: Mapped[str]
    groups: Mapped[list[list[int]]] = mapped_column(sa.JSON)  # of answer ids


class Bookmark(Base):
    """The answer that a marker has open, so that the queue gives their colleagues another."""

    __tablename__ = "bookmarks"

    marker_id: Mapped[int] = mapped_column(belongs_to("users.id"), primary_key=True)
    answer_id: Mapped[int] = mapped_column(belongs_to("open_answers.id"), index=True)
    opened_at: Mapped[datetime]

    marker: Mapped[User] = relationship()
