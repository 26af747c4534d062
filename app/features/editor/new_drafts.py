"""Create a draft, or replace its files: empty, from an imported file, from a folder in a zip, or as a copy."""

import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import PurePosixPath
from typing import Any

from flask import request
from flask_babel import _

from app.core.database import db, insert, rows_changed
from app.core.pages.languages import language, localised
from app.core.refusal import Refusal
from app.domain.content.bundles import Files
from app.domain.content.models import AuthoredLesson, LessonAuthor
from app.domain.content.snapshots import lessons
from app.domain.identity.sessions import me
from app.features.editor.documents import (
    LESSON_FILE,
    as_text,
    as_toml,
    languages_of,
    pause_paths,
    pauses_by_id,
    tables_in,
)
from app.features.editor.drafts import MAX_BYTES, MAX_FILES, draft_files, save_files, zip_archive
from app.features.editor.exercises import exercise_folders
from app.features.editor.history import save_before_replacing
from app.features.editor.outline import WHOLE_DRAFT
from app.features.editor.problems import in_both_languages
from grading.authoring import import_file, names_by_reason
from grading.text import LessonError, pick, plain_text

Remarks = dict[str, Any]
RESERVED_IDS = ("new",)


def slug_of(title: str, separator: str = "-") -> str:
    unaccented = unicodedata.normalize("NFKD", plain_text(title)).encode("ascii", "ignore").decode()
    return separator.join(re.findall("[a-z0-9]+", unaccented.lower()))[:30].rstrip(separator)


def numbered_names(stem: str, separator: str) -> Iterator[str]:
    """Yield "stem", "stem-2", "stem-3" and so on."""
    yield stem
    yield from (f"{stem}{separator}{number}" for number in count(2))


def empty_lesson(title: str) -> Files:
    return {LESSON_FILE: as_toml({"format": 1, "id": "", "languages": [language()], "title": title})}


def uploaded_file() -> tuple[str, bytes]:
    """Return the name and content of the request's file, or else its pasted text with no name."""
    if (file := request.files.get("file")) and file.filename:
        return file.filename, file.read()
    if pasted := request.form.get("pasted", "").strip():
        return "", pasted.encode(errors="replace")
    raise Refusal(_("Choose a file or paste a text first."))


@contextmanager
def refusing_bad_import() -> Iterator[None]:
    try:
        yield
    except LessonError as error:
        causes = (localised(in_both_languages(problem.message)) for problem in error.problems[:3])
        raise Refusal(_("That could not be imported: %(cause)s.", cause="; ".join(causes).rstrip("."))) from error


def read_lesson_upload(name: str, data: bytes) -> tuple[Files, Remarks]:
    """Return the files of a zipped lesson or of anything that `lesson import` reads, and the import's remarks."""
    if data.startswith(b"PK\x03\x04"):
        return _unzipped(data), {}
    with refusing_bad_import():
        imported = import_file(name, data, "lesson")
    listed = {"left_out": names_by_reason(imported.left_out), "changed": names_by_reason(imported.changed)}
    return imported.files, {
        kind: [{"name": ", ".join(names), "reason": in_both_languages(reason)} for reason, names in reasons.items()]
        for kind, reasons in listed.items()
    }


def _lesson_entries(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Return the entries of the outermost folder that has a lesson.toml, by path in it, without hidden files."""
    entries = {
        PurePosixPath(info.filename.replace("\\", "/")): info for info in archive.infolist() if not info.is_dir()
    }
    folders = [path.parent for path in entries if path.name == LESSON_FILE and "__MACOSX" not in path.parts]
    if not folders:
        raise Refusal(
            _("That zip has no lesson.toml. Send a lesson's folder, a Moodle XML or GIFT file, or a notebook.")
        )
    top = min(folders, key=lambda folder: len(folder.parts))
    inside = {path.relative_to(top): info for path, info in entries.items() if path.is_relative_to(top)}
    return {
        unicodedata.normalize("NFC", str(path)): info
        for path, info in inside.items()
        if not any(part[0] == "." or part == "__pycache__" for part in path.parts)
    }


def _unzipped(data: bytes) -> Files:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        entries = _lesson_entries(archive)
        if len(entries) > MAX_FILES or sum(info.file_size for info in entries.values()) > MAX_BYTES:
            raise Refusal(_("A lesson can hold 10 MB, in up to 2,000 files. Nothing was saved."))
        # Only these methods stop at the size that an entry declares.
        if any(info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in entries.values()):
            raise NotImplementedError
        return {path: archive.open(info).read(info.file_size) for path, info in entries.items()}
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, EOFError, ValueError) as error:
        raise Refusal(_("That zip cannot be read. Make it again, with no password.")) from error


def zipped(folder: str, files: Files) -> bytes:
    return zip_archive({f"{folder}/{path}": content for path, content in files.items()})


def start_lesson(files: Files, remarks: Remarks | None = None, copy_of: str | None = None) -> AuthoredLesson:
    """Create a lesson with these files, owned by the signed-in user, with an id that is unique in the installation."""
    title = as_text(tables_in(files, LESSON_FILE).get("title"), languages_of(files))
    for lesson_id in numbered_names(slug_of(pick(title, language())) or "lesson", "-"):
        row = insert(AuthoredLesson).values(id=lesson_id, title={}, copy_of=copy_of).on_conflict_do_nothing()
        if lesson_id not in (*lessons(), *RESERVED_IDS) and rows_changed(row):
            break
    db.session.add(LessonAuthor(lesson_id=lesson_id, user_id=me().id))
    lesson = db.session.get_one(AuthoredLesson, lesson_id)
    replace_draft(lesson, files, remarks or {})
    return lesson


def replace_draft(lesson: AuthoredLesson, files: Files, remarks: Remarks) -> None:
    """Replace all the draft's files. Only what the editor could not open is refused; its pages show other problems."""
    head = tables_in(files, LESSON_FILE)
    present = draft_files(lesson.id)
    ids = pauses_by_id(files)
    are_valid = all(re.fullmatch(r"[A-Za-z0-9][\w.-]*", pause_id) and pause_id != "None" for pause_id in ids)
    if len(ids) < len(pause_paths(files)) or not are_valid:
        raise Refusal(_("Each file in pauses/ needs an id of its own."))
    for folder in exercise_folders(files):
        tables_in(files, f"{folder}/exercise.toml")  # refuses invalid TOML
    renamed = {} if head.get("id") == lesson.id else {LESSON_FILE: as_toml(head | {"id": lesson.id})}
    if present:
        save_before_replacing(lesson, present, WHOLE_DRAFT)
    save_files(lesson, present, {**dict.fromkeys(present), **files, **renamed})
    lesson.remarks = remarks
