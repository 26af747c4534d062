"""The pages on which a lesson's heading, a pause and an exercise are written. Each saves as one types."""

import secrets
from collections import defaultdict
from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _
from markupsafe import Markup

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.versions import fingerprint, is_saving
from app.core.refusal import Refusal
from app.domain.content.bundles import Files
from app.domain.content.models import AuthoredLesson
from app.domain.identity.sessions import me
from app.features.editor import forms, history
from app.features.editor.alternatives import open_alternatives
from app.features.editor.documents import Document, PauseDocument, as_text, pauses_by_id, rows_of
from app.features.editor.drafts import draft_files, files_digest, lesson_or_404, unpacked
from app.features.editor.exercise_buttons import run_button
from app.features.editor.exercise_slots import JUDGE_FIELDS
from app.features.editor.exercises import ExerciseDocument
from app.features.editor.fields import FieldIndex
from app.features.editor.filters import FILTERS
from app.features.editor.models import DraftRun
from app.features.editor.outline import WHOLE_DRAFT, documents_in, index_of
from app.features.editor.problems import read_draft
from app.features.editor.publishing import require_trust
from app.features.editor.saving import PAGE_ID_LENGTH, PageSave, fields_version
from app.features.editor.skeletons import judgeable_functions
from app.features.editor.tasks import CHECK, last_check_problems, last_previews, start_run
from grading.lessons import METRICS, Images
from grading.questions import QUESTION_TYPES
from grading.text import place_name, render_markdown

LISTED_CHANGES = 3

bp = Blueprint("writing", __name__, url_prefix="/lessons/<lesson_id>")
for template_filter in FILTERS:
    bp.add_app_template_filter(template_filter)
for helper in (forms.slots_of, forms.unshown_json, forms.as_typed, rows_of, as_text, place_name, fingerprint):
    bp.add_app_template_global(helper)


@bp.route("/heading", methods=["GET", "POST"])
@allow(Access.SIGNED_IN)
def heading(lesson_id: str) -> ResponseReturnValue:
    return _edit(lesson_id, "heading")


@bp.route("/pauses/<name>", methods=["GET", "POST"])
@allow(Access.SIGNED_IN)
def pause(lesson_id: str, name: str) -> ResponseReturnValue:
    return _edit(lesson_id, f"pauses/{name}")


@bp.route("/exercises/<name>", methods=["GET", "POST"])
@allow(Access.SIGNED_IN)
def exercise(lesson_id: str, name: str) -> ResponseReturnValue:
    return _edit(lesson_id, f"exercises/{name}")


@bp.post("/autosave")
@allow(Access.SIGNED_IN, idempotent=True)
def autosave(lesson_id: str) -> ResponseReturnValue:
    """Save a page's fields for its script. Merging the same fields again changes nothing."""
    save = _merge_form(lesson_or_404(lesson_id), request.args.get("document", ""))
    try:
        save.store()
    except Refusal as refusal:
        return _refused_page(save, refusal)
    db.session.commit()
    return _saved_page(save)


def _edit(lesson_id: str, name: str) -> ResponseReturnValue:
    lesson = lesson_or_404(lesson_id)
    if not is_saving():
        files = draft_files(lesson_id)
        document = documents_in(files).get(name) or abort(404)
        return _page(lesson, files, document, index_of(document, files))

    save = _merge_form(lesson, name)
    command = request.form.get("do", "")
    place = ""
    try:
        place = run_button(save, command)
    except Refusal as refusal:  # of the button alone: what was typed is still saved
        flash(str(refusal), "warning")
    try:
        save.store()
    except Refusal as refusal:
        return _refused_page(save, refusal)
    db.session.commit()
    if save.merge.conflicts:
        return _saved_page(save)
    for message in _change_notices(save):
        flash(message, "info")
    if command == "check":
        start_run(lesson_id, CHECK, save.files, trusted=require_trust(me(), save.files), folder=save.document.folder)
        place = "checking"
        db.session.commit()
    return redirect(_next_url(save, command, place), 303)


def _merge_form(lesson: AuthoredLesson, name: str) -> PageSave:
    """Merge the request's form into its document. An edit to a document that someone removed restores it."""
    files = draft_files(lesson.id)
    if document := documents_in(files).get(name):
        return PageSave(lesson, files, document)
    versions = history.versions_of(lesson.id, name)
    if not versions or name == WHOLE_DRAFT:
        abort(404)
    history.restore(lesson, files, versions[0])
    save = PageSave(lesson, files, documents_in(files)[name], was_removed=True)
    if not save.merge.has_edits:
        db.session.rollback()
        raise Refusal(_("This was removed from the lesson. You can restore it from the draft's history."))
    return save


def _next_url(save: PageSave, command: str, place: str) -> str:
    if command == "done":
        return url_for("editor.front", lesson_id=save.lesson.id)
    here: dict[str, Any] = request.view_args or {}
    if command == "try" and "name" in here:
        return url_for(str(request.endpoint).replace("writing", "trying"), **here)
    return url_for(str(request.endpoint), **here, _anchor=place or None)


def _change_notices(save: PageSave) -> list[str]:
    """Return messages about the changes that others made while the author's page was open."""
    if save.was_removed:
        return [_("This had been removed from the lesson. Your edit brought it back.")]
    news = [
        _("%(row)s had been removed. Your edit brought it back.", row=save.page.rows[key].label)
        for key in save.merge.restored_rows
    ]
    if save.is_behind:
        labels = list(dict.fromkeys(save.draft.fields[key].label for key in save.incoming if key in save.draft.fields))
        what = "; ".join(labels[:LISTED_CHANGES]) + ("; …" if labels[LISTED_CHANGES:] else "")
        what = what or _("the order or the number of its parts")
        author = save.other_author
        if author is None or author.id == me().id:
            news.append(_("Changed in another tab: %(what)s.", what=what))
        else:
            news.append(_("Changed by %(name)s: %(what)s.", name=author.name, what=what))
    return news


def _saved_page(save: PageSave) -> ResponseReturnValue:
    """Render the draft as it now stands, except that a field in conflict keeps what was typed in it."""
    conflicts = save.merge.conflicts
    shown = index_of(save.document, save.files)
    for key in conflicts.keys() & shown.fields.keys():
        shown.set(key, conflicts[key])
    context = {
        "page_id": save.page_id,
        "outcome": "conflict" if conflicts else "saved",
        "version": fields_version(shown, conflicts).token,
        "sent_version": fields_version(save.page, conflicts).token,
        "incoming": save.incoming,
        "news": _change_notices(save),
    }
    return _page(save.lesson, save.files, save.document, shown, **context), 409 if conflicts else 200


def _refused_page(save: PageSave, refusal: Refusal) -> ResponseReturnValue:
    """Roll back, and render the form as it was sent."""
    db.session.rollback()
    version = request.form.get("version", "")
    context = {"page_id": save.page_id, "outcome": "unsaved", "version": version, "sent_version": version}
    return _page(save.lesson, save.files, save.document, save.page, refusal=str(refusal), **context), 422


def _problems(lesson: AuthoredLesson, files: Files, document: Document) -> dict[str, list[tuple[str, str]]]:
    """Return the document's problems, by the place of their field."""
    problems = defaultdict(list)
    found = last_check_problems(lesson.id, files) if isinstance(document, ExerciseDocument) else []
    _lesson, static = read_draft(document.minimal_lesson(files))
    for problem in (*static, *found):
        if (place := document.place_of(files, problem.path, problem.place)) is not None:
            where = f"{problem.place}: " if problem.place.partition(" ")[0] in ("line", "examples") else ""
            problems[place].append((where, problem.message))
    return problems


def _template(lesson: AuthoredLesson, files: Files, document: Document) -> tuple[str, dict[str, Any]]:
    """Return the template for this kind of document, and the context that only it needs."""
    if isinstance(document, PauseDocument):
        return "editor/pause.html", {"number": [*pauses_by_id(files)].index(document.id) + 1, "types": QUESTION_TYPES}
    if isinstance(document, ExerciseDocument):
        return "editor/exercise.html", {
            "attachments": document.attachments(files),
            "has_own_checks": document.has_own_checks(files),
            "run": db.session.get(DraftRun, (lesson.id, CHECK)),
            "draft_version": files_digest(files),
            "functions": list(judgeable_functions(document.read(files))),
            "judge_fields": JUDGE_FIELDS,
            "metrics": METRICS,
            "previews": last_previews(lesson.id, files, document.folder),
        }
    return "editor/heading.html", {}


def _page(lesson: AuthoredLesson, files: Files, document: Document, shown: FieldIndex, **context: Any) -> str:
    template, document_context = _template(lesson, files, document)
    draft = index_of(document, files)
    alternatives = open_alternatives(lesson.id, document.name, draft)
    defaults = {
        "incoming": [],
        "page_id": secrets.token_hex(PAGE_ID_LENGTH // 2),
        "version": fields_version(shown).token,
    }
    with unpacked(document.minimal_lesson(files)) as folder:
        images = Images(folder)
        return render_template(
            template,
            lesson=lesson,
            document=document,
            tables=shown.tables,
            slots=shown.slots,
            languages=shown.languages,
            field_keys={field.name: key for key, field in shown.fields.items()},
            layout=shown.layout,
            draft_fields=draft.fields,
            alternatives=alternatives,
            undecided=[draft.fields[alternative.field].name for alternative in alternatives],
            problems=_problems(lesson, files, document),
            preview=lambda text: Markup(render_markdown(images.with_digest_names(text, document.folder))),
            **document_context | defaults | context,
        )
