"""The pages on which a draft's earlier versions are seen and restored."""

from dataclasses import dataclass

import sqlalchemy as sa
from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.database import db
from app.core.grouping import group_by
from app.core.pages.access import Access, allow
from app.core.pages.responses import commit_and_redirect
from app.core.pages.versions import is_saving
from app.domain.content.bundles import Files
from app.features.editor import history
from app.features.editor.alternatives import awaiting_choice, conflicts_of
from app.features.editor.documents import languages_of
from app.features.editor.drafts import files_digest, open_draft, page_version, with_changes
from app.features.editor.fields import FormField
from app.features.editor.forms import as_typed
from app.features.editor.models import DraftVersion
from app.features.editor.outline import (
    WHOLE_DRAFT,
    changes_to_restore,
    document_url,
    documents_in,
    index_of,
    snapshot_of,
    title_of,
)

bp = Blueprint("history", __name__, url_prefix="/lessons/<lesson_id>/history")


@dataclass(frozen=True)
class DocumentHistory:
    name: str
    title: str
    versions: list[DraftVersion]  # the newest first
    is_removed: bool
    is_newest_current: bool


@dataclass(frozen=True)
class FieldDifference:
    """A field as a version has it and as the draft has it. Either may lack it."""

    then: FormField | None
    now: FormField | None


def _restored_files(version: DraftVersion, files: Files) -> Files:
    """Return the draft's files as restoring this version would leave them."""
    return with_changes(files, changes_to_restore(version.document, history.files_in(version), files))


def _title(name: str, files: Files) -> str:
    return _("The whole draft") if name == WHOLE_DRAFT else title_of(documents_in(files)[name], files)


def _is_text(value: object) -> bool:
    return bool(value) and isinstance(value, str | list)


@bp.get("")
@allow(Access.SIGNED_IN)
def versions(lesson_id: str) -> str:
    lesson, files = open_draft(lesson_id)
    present = [*documents_in(files), WHOLE_DRAFT]
    by_document = group_by(history.versions_of(lesson_id), lambda version: version.document)
    documents = []
    for name, document_versions in sorted(by_document.items()):
        is_removed = name not in present
        title = _title(name, _restored_files(document_versions[0], files) if is_removed else files)
        is_current = document_versions[0].digest == files_digest(snapshot_of(name, files))
        documents.append(DocumentHistory(name, title, document_versions, is_removed, is_current))
    documents.sort(key=lambda document: len(present) if document.is_removed else present.index(document.name))

    waiting = [alternative for found in awaiting_choice(lesson_id, files).values() for alternative in found]
    return render_template(
        "editor/history.html",
        lesson=lesson,
        documents=documents,
        opened=request.args.get("of"),
        set_aside=[text for text in conflicts_of(lesson_id) if text not in waiting and _is_text(text.value)],
    )


def _fields(name: str, files: Files) -> dict[str, FormField]:
    document = documents_in(files).get(name)
    return index_of(document, files).fields if document else {}


def _differences(name: str, files_then: Files, files_now: Files) -> tuple[list[FieldDifference], bool]:
    """Return the fields that differ, and whether the rows that both sides have are in another order."""
    then = _fields(name, files_then)
    now = _fields(name, files_now)

    def digest(field: FormField | None) -> str:
        """Return the field's digest, or "" if it is absent or untouched."""
        if field is None or field.value == field.slot.default or not as_typed(field.slot, field.value):
            return ""
        return field.digest

    keys = [key for key in then | now if digest(then.get(key)) != digest(now.get(key))]
    is_reordered = [key for key in then if key in now] != [key for key in now if key in then]
    return [FieldDifference(then.get(key), now.get(key)) for key in keys], is_reordered


@bp.route("/<int:number>", methods=["GET", "POST"])
@allow(Access.SIGNED_IN)
def version(lesson_id: str, number: int) -> ResponseReturnValue:
    lesson, files = open_draft(lesson_id)
    earlier = db.session.scalar(sa.select(DraftVersion).filter_by(lesson_id=lesson_id, id=number)) or abort(404)
    name = earlier.document
    seen = page_version(snapshot_of(name, files))
    if is_saving() and not seen.is_stale:
        history.restore(lesson, files, earlier)
        return commit_and_redirect(
            _("That version is restored. What it replaced is in the history."), document_url(lesson_id, name)
        )

    files_then = _restored_files(earlier, files)
    differences, is_reordered = _differences(name, files_then, files)
    paths = sorted(path for path in {*files_then, *files} if files_then.get(path) != files.get(path))
    return render_template(
        "editor/history_version.html",
        lesson=lesson,
        earlier=earlier,
        title=_title(name, files_then),
        is_removed=not snapshot_of(name, files),
        differences=differences,
        is_reordered=is_reordered,
        is_bilingual=len(languages_of(files)) > 1,
        # A document's other files show as its fields.
        paths=[path for path in paths if name == WHOLE_DRAFT or path.endswith(".csv")],
        is_current=not paths,
        version=seen,
    ), 409 if seen.is_stale else 200
