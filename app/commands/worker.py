import click

from app.catalog import installed_lessons
from app.factory import create_app
from app.serving.supervisor import supervise, unconfined_option, worker_commands
from app.settings import Settings


@click.command()
@unconfined_option
def worker(unconfined: bool) -> None:
    """Run graders alone, on the database of an installation that is served elsewhere."""
    settings = Settings.from_environment()
    # A wrong setting should stop the command here, not crash its children over and over.
    installed_lessons(settings)
    create_app(settings)
    supervise(
        worker_commands(settings, unconfined=unconfined),
        on_start=lambda: click.echo(f"Margem is grading, {settings.graders} submissions at a time."),
    )
