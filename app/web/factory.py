"""Assemble the application from its packages."""

import importlib
from datetime import timedelta
from types import ModuleType

import click
from flask import Flask
from werkzeug.middleware.proxy_fix import ProxyFix

from app.core.database import db, engine_options
from app.core.installation import stored_secret
from app.core.jobs.dispatch import dispatcher
from app.core.pages import headers, idempotency, languages
from app.core.pages.languages import APP_FOLDER
from app.core.schema import migrate, require_current_schema, storage_errors
from app.core.settings import MAIL, OIDC, Settings
from app.domain.content.catalog import installed_lessons
from app.domain.courses.setup.lessons import draw_lessons_in_use, follow_installed_lessons, missing_lessons_problem
from app.domain.grades.gradebook import confirmation
from app.web import assets, errors, guard, templating
from grading.runner import MAX_NOTEBOOK_BYTES


def modules_named(suffix: str) -> list[ModuleType]:
    """Import every module of the application whose name ends in `suffix`."""
    files = (file.relative_to(APP_FOLDER.parent) for file in sorted(APP_FOLDER.rglob(f"*{suffix}.py")))
    return [importlib.import_module(".".join(file.with_suffix("").parts)) for file in files]


def database_app(settings: Settings) -> Flask:
    """Return a minimal application with the models and the database's address. It has not connected yet."""
    app = Flask("app", static_folder=None)
    app.config.update(
        SETTINGS=settings,
        SQLALCHEMY_DATABASE_URI=settings.database,
        SQLALCHEMY_ENGINE_OPTIONS=engine_options(settings),
    )
    try:
        db.init_app(app)
        with app.app_context():
            dispatcher()
    except ModuleNotFoundError:
        raise click.ClickException("PostgreSQL needs Margem's `postgres` extra: pip install '.[postgres]'") from None
    modules_named("models")
    modules_named("kind")
    for module in ("audit", "drawings", "pages.idempotency"):  # each keeps its one table beside its code
        importlib.import_module(f"app.core.{module}")
    return app


def prepare(settings: Settings) -> None:
    """Create or upgrade the installation, and let its courses follow the lessons on this machine."""
    installed_lessons(settings)
    for name, group in (("mail", MAIL), ("university sign-in", OIDC)):
        if problem := settings.missing_settings(group):
            click.echo(f"WARNING {name}: {problem}.", err=True)
    with storage_errors():
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        assets.collect(settings.data)
        with database_app(settings).app_context():
            migrate(db.engine)
            follow_installed_lessons()
            draw_lessons_in_use()
            if problem := missing_lessons_problem():
                click.echo(f"ERROR: {problem}. Name each one's folder in MARGEM_LESSONS, and start again.", err=True)
            dispatcher().resume()
            db.session.commit()
            db.engine.dispose()


def create_app(settings: Settings) -> Flask:
    """Return the whole application, for an installation that `prepare` has set up."""
    app = database_app(settings)
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_NOTEBOOK_BYTES + 2**20,
        MAX_FORM_MEMORY_SIZE=2**20,
        MAX_FORM_PARTS=1000,
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
        SESSION_COOKIE_NAME="margem",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=(settings.url or "").startswith("https:"),
        SESSION_REFRESH_EACH_REQUEST=False,
        WTF_CSRF_TIME_LIMIT=None,  # the token lasts as long as the session: a page may stay open all day
    )
    with storage_errors(), app.app_context():
        require_current_schema(settings)
        app.config.update(SECRET_KEY=stored_secret("sessions"), DRAW_KEY=stored_secret("draws").encode())
    languages.init_app(app, guard.select_locale)
    for part in (headers, idempotency, guard, confirmation, assets, templating, errors):
        part.init_app(app)
    for views in modules_named("views"):
        app.register_blueprint(views.bp)
    modules_named("tasks")
    if settings.proxies:
        hops = settings.proxies
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=hops, x_proto=hops, x_host=hops)  # type: ignore[method-assign]
    return app
