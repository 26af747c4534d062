"""The folder of nightly backups: their names, the room for one more, and which to delete."""

import errno
import hashlib
import shutil
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from app.core.database import db
from app.core.installation import seeding_secret
from app.features.backups.scratch import remove_abandoned

# A backup must never be what fills the disk under the database.
SPARE_BYTES = 200 * 2**20


def _suffix() -> str:
    """Return an ending unique to this installation, so that it never deletes another's backups in a shared folder."""
    return f"-{hashlib.sha256(b'backups' + seeding_secret()).hexdigest()[:6]}.db"


def file_name(moment: datetime) -> str:
    return f"margem-{moment:%Y-%m-%d-%H%M%S}{_suffix()}"


def _database_bytes() -> int:
    on_sqlite = "SELECT page_size * page_count FROM pragma_page_size, pragma_page_count"
    on_postgres = "SELECT pg_database_size(current_database())"
    return int(db.session.execute(sa.text(on_sqlite if db.engine.name == "sqlite" else on_postgres)).scalar_one())


def prepare(folder: Path) -> None:
    """Create the folder and delete abandoned scratch files. Raise `OSError` unless another backup fits."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    remove_abandoned(folder)
    needed = _database_bytes() + SPARE_BYTES
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise OSError(errno.ENOSPC, f"{free // 2**20} MB < {needed // 2**20} MB")


def rotate(newest: Path, kept: int) -> None:
    """Delete all but `kept` of this installation's backups. `newest` always stays, whatever the others' dates."""
    others = sorted(set(newest.parent.glob(f"margem-????-??-??-??????{_suffix()}")) - {newest}, reverse=True)
    for old in others[kept - 1 :]:
        old.unlink(missing_ok=True)
