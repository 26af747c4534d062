"""`margem worker`: run graders without the web server."""

import click

from app.cli import unconfined_option
from app.core.settings import Settings
from app.domain.content.catalog import installed_lessons
from app.web.factory import create_app
from app.web.serving import run_roles, worker_roles


@click.command()
@unconfined_option
def worker(unconfined: bool) -> None:
    """Run graders alone, on the database of an installation that is served elsewhere."""
    settings = Settings.from_environment()
    # A wrong setting should stop the command here, not crash its children over and over.
    installed_lessons(settings)
    app = create_app(settings)
    run_roles(
        app,
        worker_roles(app, unconfined=unconfined),
        on_start=lambda: click.echo(f"Margem is grading, {settings.graders} submissions at a time."),
    )
