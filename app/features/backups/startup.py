"""What `margem serve` checks before it starts: that no data has gone missing, and that no scratch copy is left."""

import os
from pathlib import Path

import click
import sqlalchemy as sa

from app.core.database import db
from app.core.schema import current_revision
from app.core.settings import Settings
from app.features.backups.scratch import remove_abandoned

DISPLACED_PREFIX = "before-restore-"
MARKER = "installed"


def sqlite_file(settings: Settings) -> Path | None:
    return Path(str(sa.make_url(settings.database).database)).resolve() if settings.uses_sqlite else None


def mark_as_installed(settings: Settings) -> None:
    """Record in the data folder that it has a database, so that losing that is not taken for a first start."""
    (settings.data / MARKER).touch()


def _has_schema(settings: Settings) -> bool:
    file = sqlite_file(settings)
    if file and not (file.exists() and file.stat().st_size):  # connecting would create it, and delete its log
        return False
    try:
        with db.engine.connect() as connection:
            return current_revision(connection) is not None
    finally:
        db.engine.dispose()


def _evidence_of_earlier_data(settings: Settings) -> str | None:
    copies = [*settings.data.glob(f"{DISPLACED_PREFIX}*.db"), *settings.backups_folder.glob("margem-*.db")]
    default_file = settings.data / "margem.db"
    if default_file.exists() and default_file.resolve() != sqlite_file(settings):
        return f"the data folder has another one, {default_file}"
    if copies:
        return f"there are backups of an installation. The newest is {max(copies, key=os.path.getmtime)}"
    if (settings.data / MARKER).exists() or (settings.data / "margem.db-wal").exists():
        return f"{settings.data} has been used with one before"
    return None


def require_no_lost_data(settings: Settings) -> None:
    """Refuse to take a missing or empty database for a new installation where there are signs of an earlier one."""
    if not _has_schema(settings) and (sign := _evidence_of_earlier_data(settings)):
        raise click.ClickException(
            f"The database ({sqlite_file(settings) or 'PostgreSQL'}) is missing or empty, but {sign}.\n"
            "Check MARGEM_DATA and MARGEM_DATABASE_URL, or bring the data back with `margem restore FILE`.\n"
            "To begin again with no data, run `margem serve --start-empty` once."
        )


def remove_scratch_copies(settings: Settings) -> None:
    file = sqlite_file(settings)
    for folder in {settings.data, settings.backups_folder, file.parent if file else settings.data}:
        remove_abandoned(folder)
