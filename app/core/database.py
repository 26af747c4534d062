"""The database handle, column types and locking, alike on SQLite and PostgreSQL.

On both, a read sees what is committed at that moment and locks nothing. Code that checks and then writes calls
`locked` first.
"""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, ClassVar, TypeVar

import sqlalchemy as sa
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import DeclarativeBase, Session

from app.core.settings import Settings
from grading.text import Text

Query = TypeVar("Query", bound=sa.Select[*tuple[Any, ...]])


class UtcDateTime(sa.TypeDecorator[datetime]):
    """A time that is stored in UTC without a zone, and read back with it."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class PlainText(sa.TypeDecorator[str]):
    """Text without NUL, which PostgreSQL can neither store nor compare."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd")


class Base(DeclarativeBase):
    metadata = sa.MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        datetime: UtcDateTime,
        str: PlainText,
        float: sa.Double,
        Text: sa.JSON,
        dict[str, Any]: sa.JSON,
        list[str]: sa.JSON,
    }


db = SQLAlchemy(metadata=Base.metadata, session_options={"expire_on_commit": False})

# SQLite would otherwise give a deleted row's id to the next one, and ids appear in links, sessions and jobs.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


def utcnow() -> datetime:
    return datetime.now(UTC)


def belongs_to(column: str) -> sa.ForeignKey:
    """Return a foreign key with `ON DELETE CASCADE`."""
    return sa.ForeignKey(column, ondelete="CASCADE")


def engine_options(settings: Settings) -> dict[str, Any]:
    # Parameters are answers and password hashes, and would otherwise reach the log with any error.
    options: dict[str, Any] = {"hide_parameters": True, "pool_size": 10}
    if settings.uses_sqlite:
        return options | {"connect_args": {"timeout": 20, "isolation_level": "IMMEDIATE"}}
    return options | {"pool_pre_ping": True, "connect_args": {"connect_timeout": 5}}


@sa.event.listens_for(sa.Engine, "connect")
def _configure_sqlite(connection: object, _record: object) -> None:
    if isinstance(connection, sqlite3.Connection):
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")


def begin_writing() -> None:
    """On SQLite, which has no row locks, take the database's write lock until the commit."""
    connection = db.session.connection()
    driver = connection.connection.driver_connection
    if isinstance(driver, sqlite3.Connection) and not driver.in_transaction:
        connection.exec_driver_sql("BEGIN IMMEDIATE")


def locked(query: Query, *, of: Any = None, for_delete: bool = False) -> Query:
    """Return `query` so that it reads afresh, and locks its rows until the commit.

    Others can still insert rows that refer to them (`FOR NO KEY UPDATE`), unless it is `for_delete` (`FOR UPDATE`).
    """
    begin_writing()
    return query.with_for_update(of=of, key_share=not for_delete).execution_options(populate_existing=True)


@contextmanager
def separate_session(source: sa.Engine | sa.Connection) -> Iterator[None]:
    """Make `db.session` a new session, with nothing cached, for reading.

    On the engine it sees what is committed. On a connection it also sees that connection's uncommitted writes.
    """
    usual = db.session()
    with Session(source) as separate:
        db.session.registry.set(separate)  # type: ignore[arg-type]
        try:
            yield
        finally:
            db.session.registry.set(usual)


def insert(model: type[Base]) -> sqlite.Insert | postgresql.Insert:
    """Return an INSERT that offers `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(model) if db.engine.name == "sqlite" else postgresql.insert(model)


def rows_changed(statement: sa.Executable, values: Mapping[str, Any] | None = None) -> int:
    """Execute the statement, and return how many rows it changed."""
    db.session.flush()
    return db.session.connection().execute(statement, values, execution_options={"preserve_rowcount": True}).rowcount
