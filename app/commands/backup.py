from pathlib import Path

import click

from app.factory import storage_errors
from app.operations.backups import back_up
from app.settings import Settings


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy the whole installation to FILE, which must be new. Margem can go on serving."""
    if file.exists():
        raise click.ClickException(f"{file} exists. Choose another name, or remove it first.")
    with storage_errors():
        back_up(Settings.from_environment(), file.absolute())
    click.echo(f"Saved {file} ({file.stat().st_size / 2**20:.1f} MB). It holds answers and secrets: keep it private.")
