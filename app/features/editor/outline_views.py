"""Add, move and remove a draft's pauses and exercises, and attach files to it."""

import keyword
from pathlib import PurePosixPath

from flask import Blueprint, abort, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.languages import localised, plain
from app.core.pages.responses import commit_and_redirect, is_fetch_request, redirect_after_commit
from app.core.refusal import Refusal
from app.domain.content.bundles import Files
from app.domain.content.models import AuthoredLesson
from app.features.editor.documents import Document, as_toml, languages_of, pause_paths, pauses_by_id, renumbered
from app.features.editor.drafts import draft_files, lesson_or_404, open_draft, require_unchanged, save_files
from app.features.editor.exercise_templates import exercise_templates
from app.features.editor.exercises import ExerciseDocument, exercise_folders
from app.features.editor.history import save_before_replacing
from app.features.editor.ids import next_number, used_ids
from app.features.editor.new_drafts import numbered_names, slug_of
from app.features.editor.outline import with_exercises, with_pause
from app.features.editor.problems import in_both_languages, read_draft
from app.features.editor.publishing import bundles_of
from grading.lessons import BadImage, image_name

bp = Blueprint("outline", __name__, url_prefix="/lessons/<lesson_id>")
bp.add_app_template_global(exercise_templates)


def _title() -> str:
    return " ".join(request.form.get("title", "").split())[:200]


def _moved(order: list[str], name: str, move: str) -> list[str]:
    others = [other for other in order if other != name]
    index = max(order.index(name) + (1 if move == "down" else -1), 0)
    return others if move == "remove" else [*others[:index], name, *others[index:]]


def _before_removing(lesson: AuthoredLesson, files: Files, document: Document) -> None:
    require_unchanged(document.snapshot(files))
    save_before_replacing(lesson, files, document.name)


@bp.post("/pauses")
@allow(Access.SIGNED_IN)
def add_pause(lesson_id: str) -> ResponseReturnValue:
    lesson, files = open_draft(lesson_id)
    slug = next_number(used_ids(lesson, files, "pause"))
    save_files(lesson, files, with_pause(files, as_toml({"id": slug, "title": _title() or None})))
    return redirect_after_commit(url_for("writing.pause", lesson_id=lesson_id, name=slug))


def _exercises_linking_to(files: dict[str, bytes], pause_id: str) -> list[str]:
    lesson, _problems = read_draft(files)
    exercises = lesson.exercises if lesson else ()
    return [
        plain(exercise.title)
        for exercise in exercises
        if pause_id in (exercise.pause, *(mistake.pause for mistake in exercise.mistakes.values()))
    ]


@bp.post("/pauses/<name>/<any(up, down, remove):move>")
@allow(Access.SIGNED_IN)
def move_pause(lesson_id: str, name: str, move: str) -> ResponseReturnValue:
    lesson, files = open_draft(lesson_id)
    if move == "remove" and (linking := _exercises_linking_to(files, name)):
        raise Refusal(
            _(
                "Reports of these exercises send students to that pause: %(names)s. Reword it, or remove them first.",
                names=", ".join(linking),
            )
        )
    if pause := pauses_by_id(files).get(name):
        if move == "remove":
            _before_removing(lesson, files, pause)
        save_files(lesson, files, renumbered(files, _moved(pause_paths(files), pause.path, move)))
    return redirect_after_commit(url_for("editor.front", lesson_id=lesson_id, _anchor="pauses"))


@bp.post("/exercises")
@allow(Access.SIGNED_IN)
def add_exercise(lesson_id: str) -> ResponseReturnValue:
    lesson, files = open_draft(lesson_id)
    chosen = request.form.get("template")
    template = (exercise_templates().get(chosen) or abort(400)) if chosen else None
    stem = template.exercise.package if template and not _title() else slug_of(_title(), "_")
    if not stem.isidentifier() or keyword.iskeyword(stem):
        stem = f"exercise_{stem}".rstrip("_")
    # Work refers to the name, so it is never that of an exercise that was removed.
    paths = (*files, "pauses", "images", *(path for bundle in bundles_of(lesson_id) for path in bundle.files))
    taken = {path.partition("/")[0].removesuffix(".py") for path in paths} | used_ids(lesson, files, "exercise")
    folder = next(name for name in numbered_names(stem, "_") if name not in taken)
    blank = {"exercise.toml": as_toml({"title": _title() or None}), "solution.py": b""}
    contents = template.files(languages_of(files), _title()) if template else blank
    new = {f"{folder}/{path}": content for path, content in contents.items()}
    save_files(lesson, files, with_exercises(files, [*exercise_folders(files), folder]) | new)
    return redirect_after_commit(url_for("writing.exercise", lesson_id=lesson_id, name=folder))


@bp.post("/exercises/<name>/<any(up, down, remove):move>")
@allow(Access.SIGNED_IN)
def move_exercise(lesson_id: str, name: str, move: str) -> ResponseReturnValue:
    lesson, files = open_draft(lesson_id)
    folders = exercise_folders(files)
    if name in folders:
        exercise = ExerciseDocument(f"{name}/exercise.toml")
        if move == "remove":
            _before_removing(lesson, files, exercise)
        # Trusted Python stays whole, or it would need trusting again.
        is_deleted = move == "remove" and not exercise.has_own_checks(files)
        gone = dict.fromkeys(path for path in files if is_deleted and path.startswith(f"{name}/"))
        save_files(lesson, files, with_exercises(files, _moved(folders, name, move)) | gone)
    return redirect_after_commit(url_for("editor.front", lesson_id=lesson_id, _anchor="exercises"))


@bp.post("/exercises/<name>/attachments")
@allow(Access.SIGNED_IN)
def attach(lesson_id: str, name: str) -> ResponseReturnValue:
    lesson, files = open_draft(lesson_id)
    exercise = ExerciseDocument(f"{name}/exercise.toml")
    if name not in exercise_folders(files) or exercise.has_own_checks(files):
        abort(404)
    if request.form.get("remove") in exercise.attachments(files):
        save_before_replacing(lesson, files, exercise.name)
        save_files(lesson, files, {f"{name}/{request.form['remove']}": None})
    elif "remove" not in request.form:
        file = request.files.get("file")
        sent = PurePosixPath(str(file.filename) if file else "")
        if not file or sent.suffix.lower() != ".csv":
            raise Refusal(_("Choose a .csv file."))
        if f"{sent.stem}.csv" in exercise.attachments(files):
            save_before_replacing(lesson, files, exercise.name)
        save_files(lesson, files, {f"{name}/{sent.stem}.csv": file.read()})
    return redirect_after_commit(url_for("writing.exercise", lesson_id=lesson_id, name=name, _anchor="attachments"))


@bp.post("/images")
@allow(Access.SIGNED_IN, idempotent=True)
def add_image(lesson_id: str) -> ResponseReturnValue:
    lesson = lesson_or_404(lesson_id)
    file = request.files.get("file") or abort(400)
    content = file.read()
    try:
        digest, _dot, extension = image_name(content).partition(".")
        path = f"images/{slug_of(PurePosixPath(file.filename or '').stem) or 'image'}-{digest[:6]}.{extension}"
        save_files(lesson, draft_files(lesson_id), {path: content})
    except (BadImage, Refusal) as error:
        reason = localised(in_both_languages(error.reason)) if isinstance(error, BadImage) else str(error)
        reason = reason[0].upper() + reason[1:]
        if is_fetch_request():
            return {"problem": reason}, 422
        raise Refusal(reason) from error
    if is_fetch_request():
        db.session.commit()
        return {"path": path}
    message = _("To show it, write this in any text, and describe it between the brackets: ![](%(path)s)", path=path)
    return commit_and_redirect(message, url_for("editor.front", lesson_id=lesson_id))
