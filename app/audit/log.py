"""Write to the audit log, in the transaction of the change itself."""

from collections.abc import Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from app.audit.models import AuditEntry
from app.courses.models import Item, Membership
from app.database import db

Changes = dict[str, tuple[Any, Any]]


def record(
    by: Membership,
    action: str,
    changes: Mapping[str, tuple[Any, Any]] | None = None,
    *,
    item: Item | None = None,
    student_id: int | None = None,
    reason: str = "",
) -> None:
    """Log an action, with (before, after) for each field that it changed. `app.audit.labels` words both."""
    db.session.add(
        AuditEntry(
            course_id=by.course_id,
            actor_id=by.user_id,
            action=action,
            item_id=item and item.id,
            student_id=student_id,
            changes=to_jsonable_python(changes or {}),
            reason=reason,
        )
    )


def assign(row: object, values: Mapping[str, Any]) -> Changes:
    """Set the row's attributes, and return those that differed."""
    changes = {name: (getattr(row, name), new) for name, new in values.items() if getattr(row, name) != new}
    for name, (_old, new) in changes.items():
        setattr(row, name, new)
    return changes
