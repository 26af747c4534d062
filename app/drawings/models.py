from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from app.database import Base, belongs_to, utcnow


class Drawing(Base):
    """A cached figure. Any row can be deleted, and is then drawn again."""

    __tablename__ = "drawings"

    key: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int | None] = mapped_column(belongs_to("users.id"), index=True)  # whose work it shows
    drawn_at: Mapped[datetime] = mapped_column(default=utcnow, index=True)
    content: Mapped[bytes]
