"""Draft the revision that takes the schema to the models: `python -m migrations.draft "Add comments"`."""

import sys
import tempfile
from pathlib import Path

from alembic import command

from app.database import db
from app.factory import database_app
from app.schema import alembic_config, latest_revision, migrate
from app.settings import Settings

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, database_app(Settings(data=Path(folder))).app_context():
        migrate(db.engine)
        number = int(latest_revision() or 0) + 1
        command.revision(alembic_config(db.session.connection()), sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
