"""Bring the database's schema up to date."""

import importlib.resources

import click
import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

MIGRATION_LOCK = 0x6D617267656D  # "margem"


def alembic_config(connection: sa.Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(importlib.resources.files("migrations")).replace("%", "%%"))
    return config


def current_revision(connection: sa.Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def latest_revision() -> str | None:
    return ScriptDirectory.from_config(alembic_config()).get_current_head()


def migrate(engine: sa.Engine, revision: str = "head") -> None:
    """Apply the missing revisions in one transaction. Processes that start together take turns."""
    with engine.connect() as connection:
        # A pragma below must not return to the pool with this connection.
        connection.detach()
        if engine.name == "sqlite":
            # Altering a table copies and drops it, and the drop would cascade to the rows that refer to it.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        config = alembic_config(connection)
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if current_revision(connection) not in {None, *known}:
            raise click.ClickException("This database was written by a later release of Margem. Upgrade Margem.")
        command.upgrade(config, revision)
        connection.commit()
