"""Find the rows that belong to one person, and to which course.

Ownership is read from the foreign keys, so that export, erasure and merging cover a new table automatically.
"""

from collections.abc import Callable, Collection, Iterator, Mapping

import sqlalchemy as sa

from app.core.database import Base, db

Condition = sa.ColumnElement[bool]


def _cascading_keys(table: sa.Table) -> list[sa.ForeignKey]:
    """Return the table's foreign keys that cascade on delete."""
    return [key for key in table.foreign_keys if key.ondelete == "CASCADE" and key.column.table is not table]


def _descends_from(table: sa.Table, root: str, is_wanted: Callable[[sa.Column[int]], Condition]) -> Condition | None:
    """Return the condition that a row descends from a wanted row of `root`, or None if no row of the table can."""
    paths = []
    for key in _cascading_keys(table):
        if key.column.table.name == root:
            paths.append(is_wanted(key.parent))
        elif (above := _descends_from(key.column.table, root, is_wanted)) is not None:
            paths.append(key.parent.in_(sa.select(key.column).where(above)))
    return sa.or_(*paths) if paths else None


def _references_to_people() -> Iterator[sa.Column[int]]:
    for table in Base.metadata.sorted_tables:
        for column in table.c:
            if any(key.column.table.name == "users" for key in column.foreign_keys):
                yield column


def _is_of_user(table: sa.Table, user_id: int, shared: Mapping[str, Condition]) -> Condition | None:
    """Return the condition that a row names this person, or else names nobody and descends from a row of theirs."""
    people = []
    paths = []
    for key in _cascading_keys(table):
        if key.column.table.name == "users":
            people.append(key.parent)
        elif (above := _is_of_user(key.column.table, user_id, shared)) is not None:
            paths.append(key.parent.in_(sa.select(key.column).where(above)))
    conditions = [person == user_id for person in people]
    if paths:
        conditions.append(sa.and_(sa.or_(*paths), *(person.is_(None) for person in people)))
    if table.name in shared:
        conditions.append(shared[table.name])
    return sa.or_(*conditions) if conditions else None


def personal_data(
    course_id: int, user_id: int, shared: Mapping[str, Condition] | None = None
) -> Iterator[tuple[sa.Table, Condition]]:
    """Yield each table that ties a person to a course, parents first, with the condition for their rows.

    `shared` selects, by table name, rows of other people that are this person's too.
    """
    for table in Base.metadata.sorted_tables:
        of_user = _is_of_user(table, user_id, shared or {})
        of_course = _descends_from(table, "courses", lambda course: course == course_id)
        if of_user is not None and of_course is not None:
            yield table, of_user & of_course


def is_known_outside(course_ids: Collection[int], user_id: int) -> bool:
    """Return whether deleting the account would change anything in another course."""
    for column in _references_to_people():
        elsewhere = _descends_from(column.table, "courses", lambda course: course.not_in(course_ids))
        if elsewhere is not None and db.session.scalar(sa.select(sa.exists().where(column == user_id, elsewhere))):
            return True
    return False


def reassign_rows(from_user: int, to_user: int) -> None:
    """Move one user's rows to another. Where that would break a unique constraint, the row of `to_user` stays."""
    for column in _references_to_people():
        table = column.table
        other = table.alias()
        for unique in table.constraints:
            if isinstance(unique, sa.UniqueConstraint | sa.PrimaryKeyConstraint) and column.name in unique.columns:
                same = (
                    other.c[key_column.name] == (to_user if key_column is column else key_column)
                    for key_column in unique.columns
                )
                db.session.execute(sa.delete(table).where(column == from_user, sa.exists().where(*same)))
        db.session.execute(sa.update(table).where(column == from_user).values({column: to_user}))
