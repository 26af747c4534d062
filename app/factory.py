"""Assemble the application from its feature packages."""

import importlib
import pkgutil
from collections.abc import Iterator
from datetime import timedelta
from types import ModuleType

import click
import sqlalchemy as sa
from flask import Flask
from grading.uploads import MAX_NOTEBOOK_BYTES
from werkzeug.middleware.proxy_fix import ProxyFix

import app as features
from app.courses.items import follow_installed_lessons
from app.database import db, engine_options
from app.installation import stored_secret
from app.schema import current_revision, latest_revision, migrate
from app.settings import Settings
from app.web import access, assets, errors, headers, languages, templating


def feature_modules(suffix: str) -> Iterator[ModuleType]:
    """Import each feature package's modules whose name ends in `suffix`."""
    for module in pkgutil.walk_packages(features.__path__, "app."):
        if not module.ispkg and module.name.count(".") == 2 and module.name.endswith(suffix):
            yield importlib.import_module(module.name)


def database_app(settings: Settings) -> Flask:
    """An application that knows the models and the database's address, and has not connected."""
    app = Flask("app", static_folder=None)
    app.config.update(
        SETTINGS=settings,
        SQLALCHEMY_DATABASE_URI=settings.database,
        SQLALCHEMY_ENGINE_OPTIONS=engine_options(settings),
    )
    try:
        db.init_app(app)
    except ModuleNotFoundError:
        raise click.ClickException("PostgreSQL needs Margem's `postgres` extra: pip install '.[postgres]'") from None
    list(feature_modules("models"))
    return app


def prepare(settings: Settings) -> None:
    """Create or upgrade the installation, and let its courses follow the lessons on this machine."""
    try:
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        with database_app(settings).app_context():
            migrate(db.engine)
            follow_installed_lessons()
            db.session.commit()
            db.session.close()
            db.engine.dispose()
    except OSError as error:
        raise click.ClickException(f"The data folder cannot be used: {error}") from None
    except sa.exc.DatabaseError as error:
        raise click.ClickException(f"The database cannot be used: {error.orig}") from None


def create_app(settings: Settings) -> Flask:
    """The whole application, on an installation that `prepare` has set up."""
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
    with app.app_context():
        _require_current_schema(settings)
        app.config.update(SECRET_KEY=stored_secret("sessions"), DRAW_KEY=stored_secret("draws").encode())
    for part in (languages, access, assets, templating, errors, headers):
        part.init_app(app)
    for views in feature_modules("views"):
        app.register_blueprint(views.bp)
    list(feature_modules("tasks"))
    if settings.proxies:
        hops = settings.proxies
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=hops, x_proto=hops, x_host=hops)  # type: ignore[method-assign]
    return app


def _require_current_schema(settings: Settings) -> None:
    if settings.database_url is None and not (settings.data / "margem.db").exists():
        raise click.ClickException(f"{settings.data} holds no installation. Set MARGEM_DATA, or run `margem serve`.")
    try:
        revision = current_revision(db.session.connection())
    except sa.exc.DatabaseError as error:
        raise click.ClickException(f"The database cannot be used: {error.orig}") from None
    if revision != latest_revision():
        raise click.ClickException("The database does not match this release. `margem serve` brings it up to date.")
