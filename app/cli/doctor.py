"""`margem doctor`: test each thing that Margem depends on."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

import click
import sqlalchemy as sa

from app.core.database import db, utcnow
from app.core.jobs.dispatch import write_and_dispatch
from app.core.jobs.models import Job
from app.core.schema import current_revision, latest_revision
from app.core.settings import LOOPBACK, MAIL, MAIL_OAUTH, OIDC, Settings
from app.domain.content.catalog import installed_lessons
from app.domain.courses.setup.lessons import missing_lessons_problem
from app.features.backups.schedule import backup_status
from app.features.backups.startup import require_no_lost_data
from app.features.mail.checking import check_mail_server
from app.features.mail.sending import current_pause
from app.features.oidc.claims import CALLBACK, brand
from app.web.factory import database_app
from grading.runner import Grader

LOW_DISK_BYTES = 200 * 2**20


class Limitation(Exception):
    """A check passed with a warning."""


def _has_current_schema() -> bool:
    return current_revision(db.session.connection()) == latest_revision()


def _lessons(settings: Settings) -> str:
    return ", ".join(installed_lessons(settings))


def _sandbox(_settings: Settings) -> str:
    with Grader() as grader:
        grader.verify()
    if grader.lacks_landlock:
        raise Limitation(
            "this kernel has no Landlock. Code is confined, but can import only the modules that Margem preloads.\n"
            "        Use Linux 5.13 or later, with `landlock` in its `lsm=` boot parameter."
        )
    return "confined code could not read a decoy file, open a socket or start a process"


def _data_folder(settings: Settings) -> str:
    settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    free = shutil.disk_usage(settings.data).free
    if free < LOW_DISK_BYTES:
        raise OSError(f"only {free // 2**20} MB are free under {settings.data}")
    return f"{settings.data}, with {free / 2**30:.1f} GB free"


def _database(settings: Settings) -> str:
    with database_app(settings).app_context():
        require_no_lost_data(settings)
        if settings.is_new:
            return "none yet; `margem serve` creates it"
        revision = current_revision(db.session.connection())
        if revision is None:
            return f"{db.engine.name}, empty; `margem serve` fills it"
        db.session.execute(sa.text("UPDATE alembic_version SET version_num = version_num"))
        if db.engine.name == "sqlite" and (verdict := db.session.scalar(sa.text("PRAGMA quick_check(1)"))) != "ok":
            raise OSError(f"it is damaged: {verdict}")
        is_current = revision == latest_revision()
        return f"{db.engine.name}, writable, " + ("up to date" if is_current else "of another release of Margem")


def _queue(settings: Settings) -> str:
    if settings.is_new:
        return "none yet"
    with database_app(settings).app_context():
        if not _has_current_schema():
            return "not set up by this release yet"
        # Never committed, so no worker sees it.
        write_and_dispatch(
            sa.insert(Job).values(task="probe", subject="", lane="doctor", turn=utcnow(), not_before=utcnow())
        )
        db.session.rollback()
        return "it takes jobs"


def _courses(settings: Settings) -> str:
    if settings.is_new:
        return "none yet"
    with database_app(settings).app_context():
        if not _has_current_schema():
            return "not set up by this release yet"
        if problem := missing_lessons_problem():
            raise LookupError(problem)
        return "every lesson that they use is installed"


def _backups(settings: Settings) -> str:
    if not settings.backups_kept:
        return "switched off"
    folder = settings.backups_folder
    tempfile.TemporaryFile(dir=next(path for path in (folder, *folder.parents) if path.exists())).close()
    if not settings.is_new:
        with suppress(sa.exc.DatabaseError), database_app(settings).app_context():  # the database check reports that
            if _has_current_schema() and (failure := backup_status().failure):
                raise Limitation(f"the last one failed, on {failure.machine} ({failure.fault}) {failure.detail}")
    return f"nightly, the last {settings.backups_kept}, in {folder}"


def _mail(settings: Settings) -> str:
    if problem := settings.missing_settings(MAIL):
        raise LookupError(problem)
    if problem := settings.missing_settings(MAIL_OAUTH):
        raise LookupError(f"OAuth is only partly set: {problem}")
    recipient: str | None = click.get_current_context().params["mail_to"]
    if not settings.sends_mail:
        if recipient:
            raise LookupError("it is off, so no message was sent")
        return "off"
    check_mail_server(settings, recipient)
    url = urlsplit(str(settings.smtp_url))
    if url.scheme == "smtp" and url.hostname not in LOOPBACK:
        raise Limitation(f"links and any password go to {url.hostname} unencrypted. Use smtp+starttls:// or smtps://.")
    if recipient:
        return f"{url.hostname} took a message for {recipient}"
    _warn_if_mail_is_paused(settings)
    return f"{url.hostname} takes mail from {settings.mail_from}; none was sent, so try --mail-to ADDRESS too"


def _warn_if_mail_is_paused(settings: Settings) -> None:
    """Warn if mail is paused. A server may refuse only after a message's text, which the check does not send."""
    if settings.is_new:
        return
    with suppress(sa.exc.DatabaseError), database_app(settings).app_context():  # the database check reports that
        if _has_current_schema() and (pause := current_pause()):
            raise Limitation(f"the server answers, but mail is paused until its next try. The cause: {pause.reply}")


def _university_sign_in(settings: Settings) -> str:
    if problem := settings.missing_settings(OIDC):
        raise LookupError(problem)
    if not settings.has_oidc:
        return "off"
    from app.features.oidc.protocol import check_provider

    callback = str(settings.url).rstrip("/") + CALLBACK
    check_provider(settings, callback)
    who = ", ".join(settings.oidc_domains) or "any domain"
    claims = ", and the optional claims email and xms_edov" if brand(settings) == "Microsoft" else ""
    return f"{settings.oidc_issuer} answers, for {who}. There, Margem needs the redirect URI {callback}{claims}"


CHECKS: tuple[tuple[str, Callable[[Settings], str], str], ...] = (
    ("lessons", _lessons, "Mend the files, or the folders named in MARGEM_LESSONS."),
    ("sandbox", _sandbox, "It needs Linux with seccomp. On macOS or Windows, use WSL2 or `docker compose up`."),
    ("data folder", _data_folder, "Free some space, or point MARGEM_DATA at a folder that you can write to."),
    ("database", _database, "Check MARGEM_DATABASE_URL and that the server is up, or restore a backup."),
    ("queue", _queue, "The queue is in the database, so mend that first."),
    ("courses", _courses, "Name each lesson's folder in MARGEM_LESSONS."),
    ("backups", _backups, "Point MARGEM_BACKUPS at a folder that you can write to."),
    ("mail", _mail, "Check MARGEM_SMTP_URL, MARGEM_MAIL_FROM and MARGEM_URL."),
    ("university sign-in", _university_sign_in, "Check the MARGEM_OIDC_ settings against the provider's registration."),
)


@click.command()
@click.option("--mail-to", metavar="ADDRESS", help="Also send a test message to this address.")
def doctor(mail_to: str | None) -> None:
    """Try the lessons, the sandbox, the database, the queue, backups, mail and sign-in, and say what to mend."""
    settings = Settings.from_environment()
    failures = 0
    for name, check, advice in CHECKS:
        try:
            click.echo(f"ok      {name}: {check(settings)}")
        except Limitation as limitation:
            click.echo(f"WARNING {name}: {limitation}")
        except Exception as error:
            failures += 1
            click.echo(f"FAILED  {name}: {getattr(error, 'orig', error)}\n        {advice}")
    raise SystemExit(1 if failures else 0)
