"""`margem serve`: run the web server and the workers."""

import click

from app.cli import unconfined_option
from app.core.database import db
from app.core.schema import storage_errors
from app.core.settings import Settings
from app.core.startup import starting_up
from app.domain.identity.links import first_instructor_link
from app.features.backups import startup
from app.web.factory import create_app, database_app, prepare
from app.web.serving import require_free_port, serve_forever


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other devices in.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option("--start-empty", is_flag=True, help="Create a new database although there are signs of an earlier one.")
@unconfined_option
def serve(host: str, port: int, start_empty: bool, unconfined: bool) -> None:
    """Bring the database up to date, then run the web server and the graders."""
    settings = Settings.from_environment()
    require_free_port(host, port)
    with storage_errors():
        startup.remove_scratch_copies(settings)
        if not start_empty:
            with database_app(settings).app_context():
                startup.require_no_lost_data(settings)
        prepare(settings)
        startup.mark_as_installed(settings)
    address = (settings.url or f"http://{_host_in_url(host)}:{port}").rstrip("/")
    storage = settings.data if settings.uses_sqlite else "PostgreSQL"
    greeting = f"Margem is running at {address}, with its data in {storage}"
    with starting_up():
        app = create_app(settings)
    with app.app_context():
        if path := first_instructor_link():
            greeting += f"\nCreate the first instructor with this one-time link:\n\n    {address}{path}\n"
        db.session.commit()
    serve_forever(app, host, port, greeting, unconfined=unconfined)


def _host_in_url(host: str) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]" if ":" in host else host
