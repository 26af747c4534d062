from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.accounts.models import User
from app.courses.models import Item
from app.database import FRESH_IDS, Base, belongs_to, utcnow


class AuditEntry(Base):
    __tablename__ = "audit_entries"
    __table_args__ = FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    course_id: Mapped[int] = mapped_column(belongs_to("courses.id"), index=True)
    at: Mapped[datetime] = mapped_column(default=utcnow)
    actor_id: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id", ondelete="SET NULL"), index=True)
    action: Mapped[str]
    item_id: Mapped[int | None] = mapped_column(belongs_to("items.id"))
    student_id: Mapped[int | None] = mapped_column(belongs_to("users.id"), index=True)
    changes: Mapped[dict[str, Any]]  # [before, after] by field
    reason: Mapped[str] = mapped_column(default="")

    actor: Mapped[User | None] = relationship(foreign_keys=actor_id)
    student: Mapped[User | None] = relationship(foreign_keys=student_id)
    item: Mapped[Item | None] = relationship()
