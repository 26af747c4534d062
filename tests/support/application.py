"""Run one Flask application on one installation after another.

Building an application compiles its routes, and using it compiles templates and SQL. That takes longer than most
tests, so each pytest worker builds one application, and every test points it at a fresh installation.
"""

import shutil
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import sqlalchemy as sa

from app.core.database import db
from app.core.settings import Settings
from app.web.factory import create_app
from tests.support.databases import KEPT_CONNECTION, POSTGRES, postgres_database


@contextmanager
def fresh_installation(template, folder, reused_database=None):
    """Copy the installation that has the settings `template` into `folder`, and yield the copy's settings."""
    shutil.copytree(template.data, folder / "data", ignore=shutil.ignore_patterns("assets"))
    (folder / "data/assets").symlink_to(template.data / "assets")
    with ExitStack() as stack:
        if reused_database:
            url = reused_database.reset()
        else:
            url = stack.enter_context(postgres_database(template.database_url)) if POSTGRES else None
        yield Settings(data=folder / "data", database_url=url, draw_ahead=False)


def build_app(settings):
    """Return an application for `running_on`. It holds no connection."""
    app = create_app(settings)
    app.testing = True
    with app.app_context():
        engine = db.engine
    engine.dispose()
    engine.update_execution_options(compiled_cache={})  # the suite runs more statements than the default cache holds

    @sa.event.listens_for(engine, "do_connect")
    def connect_to_current_url(dialect, _record, arguments, options):
        current_arguments, current_options = dialect.create_connect_args(engine.url)
        arguments[:] = current_arguments
        options.update(current_options)
        if dialect.name == "postgresql":
            options["application_name"] = KEPT_CONNECTION

    if settings.uses_sqlite:

        @sa.event.listens_for(engine, "connect")
        def skip_waiting_for_the_disk(connection, _record):
            connection.execute("PRAGMA synchronous=OFF")

    return app


def needs_new_app(settings):
    """Say whether the settings have a value that `create_app` reads only once, and that the shared one lacks."""
    return settings.proxies > 0 or (settings.url or "").startswith("https:")


@contextmanager
def running_on(app, settings):
    """Enter the application's context, with these settings and their database. Its `config` is restored at the end."""
    with patch.dict(app.config, SETTINGS=settings), app.app_context():
        if db.engine.url != (url := sa.make_url(settings.database)):
            db.engine.dispose()
            db.engine.url = url
        try:
            yield app
        finally:
            db.session.close()
