"""The table of Runs, which are free tries of a student's code."""

from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.database import NEVER_REUSE_IDS, Base, belongs_to, utcnow
from app.domain.courses.items.models import Item


class RunInput(StrEnum):
    PUBLIC = "public"
    FAILING = "failing"  # the instances of the student's last failing report
    TYPED = "typed"


class CodeRun(Base):
    """A person's latest Run of an exercise. It is no submission, and their next Run replaces it."""

    __tablename__ = "runs"
    __table_args__ = (sa.UniqueConstraint("item_id", "user_id"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[int] = mapped_column(belongs_to("items.id"))
    user_id: Mapped[int] = mapped_column(belongs_to("users.id"), index=True)
    snapshot_id: Mapped[str] = mapped_column(sa.ForeignKey("snapshots.digest"))
    input: Mapped[str]
    digest: Mapped[str]  # of all that decides its result
    started_at: Mapped[datetime] = mapped_column(default=utcnow, index=True)
    call: Mapped[str]  # as it was typed
    source: Mapped[str] = mapped_column(deferred=True)
    result: Mapped[str | None] = mapped_column(deferred=True)  # a RunResult
    explained: Mapped[str | None] = mapped_column(deferred=True)  # a Report with the wrong step, if it was asked for

    item: Mapped[Item] = relationship()
