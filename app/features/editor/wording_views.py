"""Put a lecture's own wording into an installed lesson: drop in its text, confirm each key, and publish."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.responses import commit_and_redirect
from app.core.pages.versions import is_saving
from app.core.refusal import Refusal
from app.domain.content.snapshots import lessons
from app.features.editor import new_drafts
from app.features.editor.drafts import open_draft, page_version, save_files
from app.features.editor.lesson_views import require_instructor, start_publishing
from app.features.editor.missing_keys import UnkeyedStatement, count_missing_keys, unkeyed_pauses
from grading.authoring import import_replacement

bp = Blueprint("wording", __name__, url_prefix="/lessons/<lesson_id>")

TEACHING_FIELDS = ("explanation", "misconception", "explore")


@bp.route("/wording", methods=["GET", "POST"])
@allow(Access.SIGNED_IN)
def lecture(lesson_id: str) -> ResponseReturnValue:
    """Start a copy of the installed lesson, in a lecture's words and with no keys."""
    require_instructor()
    original = lessons().get(lesson_id) or abort(404)
    if not is_saving():
        return render_template("editor/lecture.html", original=original)
    try:
        with new_drafts.refusing_bad_import():
            imported = import_replacement(*new_drafts.uploaded_file(), original)
        lesson = new_drafts.start_lesson(imported.files, copy_of=original.id)
    except Refusal as refusal:
        db.session.rollback()
        return render_template("editor/lecture.html", original=original, problem=str(refusal)), 422
    db.session.commit()
    return redirect(url_for(".keys", lesson_id=lesson.id), 303)


def _apply_choice(statement: UnkeyedStatement) -> None:
    if (chosen := request.form.get(f"key-{statement.field}")) not in ("true", "false"):
        return
    statement.table["key"] = chosen == "true"
    if statement.suggestion and f"explain-{statement.field}" not in request.form:
        for name in TEACHING_FIELDS:
            statement.table.pop(name, None)


@bp.route("/keys", methods=["GET", "POST"])
@allow(Access.SIGNED_IN)
def keys(lesson_id: str) -> ResponseReturnValue:
    """Ask for each key that the draft lacks, and publish once it has them all."""
    lesson, files = open_draft(lesson_id)
    pauses = list(unkeyed_pauses(files, lessons().get(lesson.copy_of or "")))
    version = page_version(files)
    if not is_saving() or version.is_stale:
        page = render_template("editor/keys.html", lesson=lesson, pauses=pauses, version=version, is_stale=is_saving())
        return page, 409 if is_saving() else 200
    for pause in pauses:
        for statement in pause.statements:
            _apply_choice(statement)
        save_files(lesson, files, pause.document.changes_for(files, pause.tables))
    front = url_for("editor.front", lesson_id=lesson_id)
    if "publish" not in request.form or count_missing_keys(files):
        return commit_and_redirect(_("The keys are saved."), front)
    start_publishing(lesson_id, files)
    return redirect(f"{front}#publish", 303)
