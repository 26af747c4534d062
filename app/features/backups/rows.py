"""Copy every row from one database to another, between SQLite and PostgreSQL."""

from pathlib import Path

import sqlalchemy as sa

from app.core.database import Base

BATCH_ROWS = 500


def sqlite_engine(path: Path) -> sa.Engine:
    return sa.create_engine(sa.URL.create("sqlite", database=str(path)), poolclass=sa.NullPool, hide_parameters=True)


def copy_rows(source: sa.Connection, target: sa.Connection) -> None:
    for table in Base.metadata.sorted_tables:
        batch = (
            5 if any(isinstance(column.type, sa.LargeBinary) for column in table.c) else BATCH_ROWS
        )  # files are large
        in_order = table.select().order_by(*table.primary_key)  # a row may refer to an earlier one of its table
        for rows in source.execute(in_order.execution_options(yield_per=batch)).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])
        if table.dialect_kwargs.get("sqlite_autoincrement"):
            _set_last_id(target, table.name, _last_id(source, table.name))


def _last_id(connection: sa.Connection, table: str) -> int:
    """Return the highest id ever given in the table. The ids of erased people must stay unused."""
    if connection.engine.name == "sqlite":
        query = "SELECT seq FROM sqlite_sequence WHERE name = :table"
    else:
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, 'id'))"
    return connection.scalar(sa.text(query), {"table": table}) or 0


def _set_last_id(connection: sa.Connection, table: str, last: int) -> None:
    if connection.engine.name == "sqlite":
        statements = [
            "DELETE FROM sqlite_sequence WHERE name = :table",
            "INSERT INTO sqlite_sequence VALUES (:table, :last)",
        ]
    else:
        statements = ["SELECT setval(pg_get_serial_sequence(:table, 'id'), greatest(:last, 1), :last > 0)"]
    for statement in statements:
        connection.execute(sa.text(statement), {"table": table, "last": last})
