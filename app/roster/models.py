import secrets

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.courses.models import Course
from app.database import Base, belongs_to


class Place(Base):
    """A row of a class list whose account is not the instructor's to enrol. Its owner takes it up by a link."""

    __tablename__ = "class_list_places"
    __table_args__ = (sa.UniqueConstraint("course_id", "user_id"),)

    token: Mapped[str] = mapped_column(primary_key=True, default=lambda: secrets.token_urlsafe(18))
    course_id: Mapped[int] = mapped_column(belongs_to("courses.id"))
    user_id: Mapped[int] = mapped_column(belongs_to("users.id"), index=True)
    # As the list has them. Pages show these, never the account's own.
    name: Mapped[str]
    email: Mapped[str | None]
    student_id: Mapped[str | None]

    course: Mapped[Course] = relationship()
