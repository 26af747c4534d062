from pathlib import Path

import click

from app.factory import storage_errors
from app.operations import backups
from app.settings import Settings


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Displace an installation that holds data. A copy of it is kept.")
def restore(file: Path, replace: bool) -> None:
    """Bring back the installation in FILE, into SQLite or into the database of MARGEM_DATABASE_URL."""
    with storage_errors():
        kept = backups.restore(Settings.from_environment(), file, replace=replace)
    click.echo(f"Restored {file}." + (f" What was there before is in {kept}." if kept else ""))
