"""Export and erase attempts. They belong to their members jointly, so no foreign key says whose they are."""

from typing import Any

import sqlalchemy as sa

from app.core.database import Base, db
from app.domain.courses.items.models import Item
from app.domain.work.attempts.models import Attempt, AttemptMember


def attempts_of_student(course_id: int, user_id: int) -> dict[sa.Table, sa.ColumnElement[bool]]:
    """Return the table of each kind of attempt, with the condition for the student's rows."""
    theirs = sa.select(Attempt.id).join(Attempt.members).join(Item)
    theirs = theirs.where(AttemptMember.user_id == user_id, Item.course_id == course_id)
    tables = (Base.metadata.tables[kind.__tablename__] for kind in Attempt.__subclasses__())
    return {table: table.c.id.in_(theirs) for table in tables}


def exported_attempt(record: dict[str, Any]) -> dict[str, Any]:
    """Return a row of a subclass's table together with the fields of its attempt."""
    attempt = db.session.get_one(Attempt, record["id"])
    return record | {name: getattr(attempt, name) for name in ("item_id", "is_begun", "began_at", "ends_at")}


def delete_attempts_without_members() -> None:
    db.session.execute(sa.delete(Attempt).where(~Attempt.members.any()))
