"""Comments, and the notes that send one comment to many students."""

from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.database import NEVER_REUSE_IDS, Base, belongs_to, utcnow
from app.domain.courses.items.models import Item
from app.domain.identity.models import User
from app.domain.work.submissions.models import CodeSubmission
from grading.text import Text

WHOLE_CODE = 0  # in place of a line's number


class CommentKind(StrEnum):
    REMARK = "remark"
    QUESTION = "question"  # a student's request for help; staff write all the others
    ANSWER = "answer"
    NOTE = "note"


class Note(Base):
    """What staff wrote to the students who made a mistake. Each of them has it as a `Comment`."""

    __tablename__ = "notes"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    course_id: Mapped[int] = mapped_column(belongs_to("courses.id"), index=True)
    topic: Mapped[str]  # identifies the mistake, whatever the dashboard's filters
    title: Mapped[Text]  # the mistake's
    key_item_ids: Mapped[list[int]] = mapped_column(sa.JSON)  # the questions whose keys it may give away
    text: Mapped[str]
    author_id: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id", ondelete="SET NULL"))
    sent_at: Mapped[datetime] = mapped_column(default=utcnow)
    withdrawn_at: Mapped[datetime | None]

    author: Mapped[User | None] = relationship()


class Comment(Base):
    __tablename__ = "comments"
    __table_args__ = (sa.CheckConstraint("submission_id IS NOT NULL OR user_id IS NOT NULL", "owner"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    item_id: Mapped[int] = mapped_column(belongs_to("items.id"), index=True)
    # None for a note about a question.
    submission_id: Mapped[int | None] = mapped_column(belongs_to("submissions.id"), index=True)
    # The student who asked, or to whom it is addressed. A remark belongs to the submission alone.
    user_id: Mapped[int | None] = mapped_column(belongs_to("users.id"), index=True)
    note_id: Mapped[int | None] = mapped_column(belongs_to("notes.id"), index=True)
    line: Mapped[int] = mapped_column(default=WHOLE_CODE)  # of the stored source
    text: Mapped[str]
    author_id: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id", ondelete="SET NULL"))
    written_at: Mapped[datetime] = mapped_column(default=utcnow)
    edited_at: Mapped[datetime | None]
    deleted_at: Mapped[datetime | None]  # students no longer see it

    item: Mapped[Item] = relationship()
    submission: Mapped[CodeSubmission | None] = relationship()
    note: Mapped[Note | None] = relationship()
    author: Mapped[User | None] = relationship(foreign_keys=author_id)

    @property
    def is_editable(self) -> bool:
        """Whether staff can reword it. A note is withdrawn from all its recipients instead."""
        return self.kind in (CommentKind.REMARK, CommentKind.ANSWER)
