"""The tables of drafts: their files, history, alternatives, used ids and runs."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.database import NEVER_REUSE_IDS, Base, belongs_to, utcnow
from app.domain.identity.models import User


class DraftFile(Base):
    """One file of a draft, which is a lesson's folder kept in the database."""

    __tablename__ = "draft_files"

    lesson_id: Mapped[str] = mapped_column(belongs_to("authored_lessons.id"), primary_key=True)
    path: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]
    saved_at: Mapped[datetime] = mapped_column(default=utcnow)
    saved_by: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id", ondelete="SET NULL"))


class DraftVersion(Base):
    """One document of a draft, or all of its files, as they were at some time."""

    __tablename__ = "draft_versions"
    __table_args__ = (NEVER_REUSE_IDS,)

    id: Mapped[int] = mapped_column(primary_key=True)
    lesson_id: Mapped[str] = mapped_column(belongs_to("authored_lessons.id"), index=True)
    document: Mapped[str]
    archive: Mapped[bytes] = mapped_column(deferred=True)  # its files, as a zip
    size: Mapped[int]  # of the archive
    digest: Mapped[str]
    excerpt: Mapped[str] = mapped_column(default="")  # of the last text that was typed
    saved_at: Mapped[datetime]
    saved_by: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id", ondelete="SET NULL"))
    open_until: Mapped[datetime | None]  # its author's saves go into it until then
    page: Mapped[str] = mapped_column(default="")  # the tab that last saved it
    fields: Mapped[dict[str, Any]] = mapped_column(default=dict)  # the tab that wrote each edited field, by key

    author: Mapped[User | None] = relationship()


class Alternative(Base):
    """Another value for one field of a draft. See alternatives.py."""

    __tablename__ = "draft_alternatives"
    __table_args__ = (NEVER_REUSE_IDS,)

    id: Mapped[int] = mapped_column(primary_key=True)
    lesson_id: Mapped[str] = mapped_column(belongs_to("authored_lessons.id"), index=True)
    document: Mapped[str]
    field: Mapped[str]  # its key
    # In a list, because SQLite would store a bare number as a number and not as JSON.
    _value: Mapped[list[Any]] = mapped_column("value", sa.JSON)
    former_key: Mapped[bool | None]  # where `value` is a statement's former text. None in a conflict
    page: Mapped[str] = mapped_column(default="")  # the tab that sent it
    written_at: Mapped[datetime] = mapped_column(default=utcnow)
    written_by: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id", ondelete="SET NULL"))
    is_settled: Mapped[bool] = mapped_column(default=False)  # `value` is then the one that was not chosen

    author: Mapped[User | None] = relationship()

    @property
    def value(self) -> Any:
        return self._value[0]

    @value.setter
    def value(self, value: Any) -> None:
        self._value = [value]


class UsedId(Base):
    """An id that the draft has had, and so never gives to anything else."""

    __tablename__ = "draft_used_ids"

    lesson_id: Mapped[str] = mapped_column(belongs_to("authored_lessons.id"), primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)


class DraftRun(Base):
    """The last time that a draft's Python was run for one purpose: to check it, or to try an exercise."""

    __tablename__ = "draft_runs"

    lesson_id: Mapped[str] = mapped_column(belongs_to("authored_lessons.id"), primary_key=True)
    purpose: Mapped[str] = mapped_column(primary_key=True)
    asked: Mapped[dict[str, Any]]  # the run's arguments, with the digest of the files as "version"
    outcome: Mapped[dict[str, Any]]  # empty until the run ends


class PassedCheck(Base):
    """A run of a lesson's Python that found no problem, and so is not made again. See `run_digests`."""

    __tablename__ = "passed_checks"

    digest: Mapped[str] = mapped_column(primary_key=True)
