from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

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
