"""Turn a draft into a bundle. No Python of the draft runs here."""

import hashlib
from functools import cache
from pathlib import Path

import sqlalchemy as sa
from flask_babel import _

from app.core.database import db, insert, locked
from app.core.refusal import Refusal
from app.domain.content.bundles import Files, store_blob
from app.domain.content.models import AuthoredLesson, Bundle
from app.domain.content.snapshots import lessons
from app.domain.content.tasks import draw_lesson_ahead
from app.domain.identity.models import User
from app.features.editor.drafts import files_digest, unpacked
from app.features.editor.models import PassedCheck
from grading.authoring import run_digests
from grading.lessons import load_lesson, trusted_version
from grading.text import Text


def bundles_of(lesson_id: str) -> list[Bundle]:
    """Return the lesson's published versions, the newest first."""
    return list(db.session.scalars(sa.select(Bundle).filter_by(lesson_id=lesson_id).order_by(Bundle.number.desc())))


def is_published(files: Files, bundles: list[Bundle]) -> bool:
    """Return whether the newest bundle has exactly these files."""
    digests = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
    return bool(bundles) and bundles[0].files == digests


def require_trust(user: User, files: Files) -> str | None:
    """Return the version of the draft's Python that runs outside the sandbox, if it has any.

    Raises `Refusal` unless the user is an administrator, or that version is already installed or published.
    """
    with unpacked(files) as folder:
        version = trusted_version(folder)
    if version is None or user.is_admin or version in (trusted_version(lesson.folder) for lesson in lessons().values()):
        return version
    if db.session.scalar(sa.select(Bundle.digest).filter_by(trusted_version=version).limit(1)):
        return version
    raise Refusal(
        _(
            "This lesson has Python that would run outside the sandbox, such as checks.py or figures.py. "
            "Only an administrator can publish that: share the lesson with one."
        )
    )


def known_to_pass(digests: set[str]) -> set[str]:
    """Return those of the runs that have passed before, or that an installed lesson has too."""
    known = set(db.session.scalars(sa.select(PassedCheck.digest).where(PassedCheck.digest.in_(digests))))
    for lesson in lessons().values():
        known |= digests & _installed_digests(lesson.folder, lesson.id)
    return known


@cache
def _installed_digests(_folder: Path, lesson_id: str) -> set[str]:
    """Return the digests of an installed lesson's runs. They are cached by its folder, as ids can be reused."""
    return run_digests(lessons()[lesson_id])


def remember_passed(digests: set[str]) -> None:
    for digest in sorted(digests):
        db.session.execute(insert(PassedCheck).values(digest=digest).on_conflict_do_nothing())


def needs_running(files: Files) -> bool:
    """Whether a draft that can be read has Python that has yet to be checked."""
    with unpacked(files) as folder:
        digests = run_digests(load_lesson(folder))
    return digests != known_to_pass(digests)


def publish(lesson_id: str, files: Files, title: Text, trusted: str | None) -> None:
    """Store a draft with no problems as the lesson's next bundle, unless the newest has the same files."""
    db.session.execute(locked(sa.select(AuthoredLesson.id).filter_by(id=lesson_id)))
    bundles = bundles_of(lesson_id)
    if is_published(files, bundles):
        return
    number = bundles[0].number + 1 if bundles else 1
    digest = hashlib.sha256(f"{number} {files_digest(files)}".encode()).hexdigest()
    blobs = {path: store_blob(content) for path, content in files.items()}
    db.session.add(
        Bundle(digest=digest, lesson_id=lesson_id, number=number, title=title, files=blobs, trusted_version=trusted)
    )
    draw_lesson_ahead(lesson_id, digest)
