"""An exam's settings, its students' attempts, and everything that they saved."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.database import NEVER_REUSE_IDS, Base, belongs_to
from app.domain.courses.items.models import Item
from app.domain.work.attempts.models import Attempt


class Exam(Base):
    """What an exam has besides its item's rules. Its questions are that item's children."""

    __tablename__ = "exams"

    item_id: Mapped[int] = mapped_column(belongs_to("items.id"), primary_key=True)
    instructions: Mapped[str] = mapped_column(default="")
    room_code: Mapped[str] = mapped_column(default="")  # blank where it needs none
    # How many questions are drawn from each pool, in order. A pool is the children that share a `number`.
    draw_counts: Mapped[list[int]] = mapped_column(sa.JSON, default=list)

    item: Mapped[Item] = relationship()


class ExamAttempt(Attempt):
    """A student's sitting of an exam. `clock.end_of` says when it ends: `ends_at` is only its own clock."""

    __tablename__ = "exam_attempts"

    id: Mapped[int] = mapped_column(belongs_to("attempts.id"), primary_key=True)
    drawn: Mapped[list[int]] = mapped_column(sa.JSON)  # the ids of its questions, in the student's order
    handed_in_at: Mapped[datetime | None]
    code_collected_at: Mapped[datetime | None]  # the code that was saved until then has been sent for grading


class ExamSave(Base):
    """A question's fields as they were at one moment, complete or not. The latest one is the student's `Answer`."""

    __tablename__ = "exam_saves"
    __table_args__ = (sa.Index(None, "user_id", "item_id", "typed_at"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[int] = mapped_column(belongs_to("items.id"), index=True)  # the question
    user_id: Mapped[int] = mapped_column(belongs_to("users.id"))
    fields: Mapped[dict[str, Any]]
    typed_at: Mapped[datetime]  # by the server's clock as the page knew it, and never after `received_at`
    received_at: Mapped[datetime]


class RoomCodeTries(Base):
    """A student's recent wrong room codes."""

    __tablename__ = "room_code_tries"

    item_id: Mapped[int] = mapped_column(belongs_to("items.id"), primary_key=True)
    user_id: Mapped[int] = mapped_column(belongs_to("users.id"), primary_key=True, index=True)
    count: Mapped[int]
    last_at: Mapped[datetime]
