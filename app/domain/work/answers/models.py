"""Answers, the drafts that precede them, and the marks that staff give them."""

from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from app.core.database import NEVER_REUSE_IDS, Base, belongs_to, utcnow
from grading.text import tidy_text


class Answer(Base):
    """An answer to a question of any type, or to an exercise's marked part. It is never overwritten."""

    __tablename__ = "answers"
    __table_args__ = (sa.UniqueConstraint("item_id", "user_id", "live_round", "attempt"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[int] = mapped_column(belongs_to("items.id"))
    user_id: Mapped[int] = mapped_column(belongs_to("users.id"), index=True)
    live_round: Mapped[int] = mapped_column(default=0)  # 0 unless it is a live vote
    attempt: Mapped[int]
    snapshot_id: Mapped[str] = mapped_column(sa.ForeignKey("snapshots.digest"))
    # Where staff mark it, the snapshot whose rubric they use: the one that was shown, until a regrade.
    rubric_id: Mapped[str] = mapped_column(sa.ForeignKey("snapshots.digest"))
    response: Mapped[dict[str, Any]]  # as the question's type read it
    received_at: Mapped[datetime]
    projected: Mapped[bool] = mapped_column(default=False)

    @property
    def text(self) -> str:
        """The text that staff mark."""
        return str(self.response["text"])


class DraftState(StrEnum):
    CURRENT = "current"
    CONFLICTING = "conflicting"  # typed on a page that had not seen the current one
    REPLACED = "replaced"  # by a later draft, a choice or an answer


class Draft(Base):
    """One version of what a student typed, as an answer or as code. `drafts.py` explains how versions relate."""

    __tablename__ = "drafts"
    __table_args__ = (sa.Index(None, "item_id", "user_id"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[int] = mapped_column(belongs_to("items.id"))
    user_id: Mapped[int] = mapped_column(belongs_to("users.id"), index=True)
    text: Mapped[str]
    saved_at: Mapped[datetime]
    stamp: Mapped[str] = mapped_column(default="0.0")
    state: Mapped[str] = mapped_column(default=DraftState.CURRENT)
    after_key: Mapped[bool] = mapped_column(default=False)  # the key was out at `saved_at`
    sent_at: Mapped[datetime | None]  # when a Send arrived that waits for the student to choose a version
    was_sent: Mapped[bool] = mapped_column(default=False, server_default=sa.false())  # the last such Send had this text

    @property
    def tidied(self) -> str:
        """The text, normalised as an answer is."""
        return tidy_text(self.text)


class Mark(Base):
    """A mark that staff gave or confirmed. Its points follow from the course's rubric."""

    __tablename__ = "marks"

    answer_id: Mapped[int] = mapped_column(belongs_to("answers.id"), primary_key=True)
    criteria: Mapped[list[str]]  # ids of those met
    comment: Mapped[str] = mapped_column(default="")
    marker_id: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id", ondelete="SET NULL"))
    batch: Mapped[int | None]  # the same for marks that were given together
    marked_at: Mapped[datetime] = mapped_column(default=utcnow)
