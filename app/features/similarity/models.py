"""The stored results of a search for similar code."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.database import NEVER_REUSE_IDS, Base, belongs_to, utcnow
from app.domain.work.submissions.models import CodeSubmission


class CodeComparison(Base):
    """The latest search of an exercise's submissions for similar code."""

    __tablename__ = "comparisons"

    item_id: Mapped[int] = mapped_column(belongs_to("items.id"), primary_key=True)
    digest: Mapped[str]  # of what there was to compare
    students: Mapped[int]
    reference: Mapped[str]  # the model solution as it was then
    with_earlier: Mapped[bool] = mapped_column(default=False, server_default=sa.false())  # the course that was copied
    made_at: Mapped[datetime] = mapped_column(default=utcnow)


class Lead(Base):
    """A submission that resembles another student's or, with no `other`, the model solution."""

    __tablename__ = "leads"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[int] = mapped_column(belongs_to("comparisons.item_id"), index=True)
    submission_id: Mapped[int] = mapped_column(belongs_to("submissions.id"), index=True)
    other_id: Mapped[int | None] = mapped_column(belongs_to("submissions.id"), index=True)
    share: Mapped[float]
    lines: Mapped[dict[str, Any]]  # the numbers of the matching lines, under "own" and "other"

    submission: Mapped[CodeSubmission] = relationship(foreign_keys=submission_id)
    other: Mapped[CodeSubmission | None] = relationship(foreign_keys=other_id)
