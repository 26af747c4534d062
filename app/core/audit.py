"""Write to the audit log, in the transaction of the change itself."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, NamedTuple, Protocol

import sqlalchemy as sa
from pydantic_core import to_jsonable_python
from sqlalchemy.orm import Mapped, mapped_column

from app.core.database import NEVER_REUSE_IDS, Base, belongs_to, db, utcnow

Changes = dict[str, tuple[Any, Any]]


class AuditEntry(Base):
    __tablename__ = "audit_entries"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    # None for what an administrator does to the installation.
    course_id: Mapped[int | None] = mapped_column(belongs_to("courses.id"), index=True)
    at: Mapped[datetime] = mapped_column(default=utcnow)
    actor_id: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id", ondelete="SET NULL"), index=True)
    action: Mapped[str]
    item_id: Mapped[int | None] = mapped_column(belongs_to("items.id"))
    student_id: Mapped[int | None] = mapped_column(belongs_to("users.id"), index=True)
    changes: Mapped[dict[str, Any]]  # [before, after] by field
    reason: Mapped[str] = mapped_column(default="")


class Actor(Protocol):
    """Whoever makes a change: a course's `Membership`, or `OutsideCourses`."""

    @property
    def course_id(self) -> int | None: ...
    @property
    def user_id(self) -> int: ...


class OutsideCourses(NamedTuple):
    """An actor whose change belongs to no course, such as an administrator's."""

    user_id: int
    course_id: None = None


def audit_condition(
    course_id: int | None, *actions: str, item_ids: Collection[int] = (), student_id: int | None = None
) -> sa.ColumnElement[bool]:
    """Return the SQL condition that selects a course's audit entries for these actions."""
    condition = (AuditEntry.course_id == course_id) & AuditEntry.action.in_(actions)
    if item_ids:
        condition &= AuditEntry.item_id.in_(item_ids)
    if student_id:
        condition &= AuditEntry.student_id == student_id
    return condition


def record(
    by: Actor,
    action: str,
    changes: Mapping[str, tuple[Any, Any]] | None = None,
    *,
    item_id: int | None = None,
    student_id: int | None = None,
    reason: str = "",
) -> None:
    """Add an action to the audit log. `changes` gives (before, after) for each field."""
    entry = AuditEntry(
        course_id=by.course_id,
        actor_id=by.user_id,
        action=action,
        item_id=item_id,
        student_id=student_id,
        changes=to_jsonable_python(changes or {}),
        reason=reason,
    )
    db.session.add(entry)
    db.session.info.setdefault(AuditEntry, []).append(entry)


def recorded_entries() -> list[AuditEntry]:
    """Return the entries that this request has recorded, without any that a rollback took back."""
    return [entry for entry in db.session.info.get(AuditEntry, ()) if entry in db.session]


def set_and_diff(row: object, values: Mapping[str, Any]) -> Changes:
    """Set the row's attributes, and return (before, after) for those that changed."""
    changes = {name: (getattr(row, name), new) for name, new in values.items() if getattr(row, name) != new}
    for name, (_old, new) in changes.items():
        setattr(row, name, new)
    return changes
