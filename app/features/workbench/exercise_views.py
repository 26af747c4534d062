"""An exercise's page: its statement, starter, uploads and, in the end, its solution."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.languages import language
from app.core.pages.responses import download, public_url, received_at
from app.core.refusal import Refusal
from app.domain.content.bundles import required_lesson
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.access import is_installed, item_or_404, item_url
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.rules.admission import locked_rules, rules_for
from app.domain.courses.rules.release import student_has_key
from app.domain.grades.gradebook.book import visible_transcript
from app.domain.identity.sessions import me
from app.domain.work.submissions.exercise_matching import best_matching_exercise
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.submissions.submitting import submissions_of, submit_code
from grading.lessons import SiteUrls, attached_file, solution_source, starter_notebook, starter_script
from grading.runner import UploadedCode, UploadRefused, read_upload

bp = Blueprint("submissions", __name__, url_prefix=f"{COURSE}/exercises/<int:item_id>")


def _solution_is_out(item: Item) -> bool:
    return is_installed(item) and (member().is_staff or student_has_key(member(), item))


def _exercise_page(item: Item, problem: str | None = None, **hints: object) -> str:
    return render_template(
        "workbench/exercise.html",
        item=item,
        exercise=exercise_of(item.snapshot_id),
        grade=visible_transcript(course(), me().id, [item]).grades[item.id],
        submissions=submissions_of(item, me().id),
        solution_is_out=_solution_is_out(item),
        problem=problem,
        **hints,
    )


@bp.get("")
@allow(Access.MEMBER)
def exercise(item_id: int) -> str:
    return _exercise_page(item_or_404(item_id, ExerciseKind))


def _uploaded_code(item: Item) -> tuple[str, str]:
    """Return the file's name, empty for pasted code, and its source."""
    if number := request.form.get("prechecked", type=int):
        if prechecked := next(
            (submission for submission in submissions_of(item, me().id) if submission.id == number), None
        ):
            return prechecked.filename, prechecked.source
        raise Refusal(_("That pre-check is no longer kept. Send the file again."))
    file = request.files.get("file")
    pasted = request.form.get("code", "")
    try:
        if file and file.filename:
            return file.filename, read_upload(file.filename, file.read())
        if pasted.strip():
            return "", read_upload("pasted.py", pasted.encode())
    except UploadRefused as refused:
        raise Refusal(refused.text(language())) from None
    raise Refusal(_("Choose a file or paste your code first."))


def _refusal_page(item: Item, contents: UploadedCode) -> str | None:
    """If the file is no attempt at the exercise, return the page that says why and which exercise it may fit."""
    try:
        contents.require_attempt_at(exercise_of(item.snapshot_id))
    except UploadRefused as refused:
        if best := best_matching_exercise(member(), contents):
            return _exercise_page(item, refused.text(language()), fitting=best)
        return _exercise_page(item, refused.text(language()), adapter=refused.adapter)
    return None


@bp.post("")
@allow(Access.MEMBER)
def upload(item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id, ExerciseKind)
    is_precheck = "precheck" in request.form
    try:
        filename, source = _uploaded_code(item)
        if not is_precheck and (page := _refusal_page(item, UploadedCode(source))):
            return page, 422
        rules = locked_rules(member(), item.id, received_at()) or abort(404)
        submission, is_new = submit_code(member(), rules, filename, source, precheck=is_precheck)
    except Refusal as refusal:
        db.session.rollback()
        return _exercise_page(item, str(refusal)), 422
    db.session.commit()
    if not is_new:
        flash(_("You had sent exactly this code before, so no attempt was used."), "info")
    return redirect(url_for("reports.report", submission_id=submission.id), 303)


def _opened_or_404(item_id: int) -> Item:
    item = item_or_404(item_id, ExerciseKind)
    if rules_for(member(), item).upcoming and not member().is_staff:
        raise Refusal(_("This has not opened yet."))
    return item


@bp.get("/starter.<any(py, ipynb):suffix>")
@allow(Access.MEMBER)
def starter(item_id: int, suffix: str) -> ResponseReturnValue:
    item = _opened_or_404(item_id)
    exercise = exercise_of(item.snapshot_id)
    site = SiteUrls(client=public_url(url_for("api.client", language=language())), exercise=public_url(item_url(item)))
    text = starter_script(exercise, language()) if suffix == "py" else starter_notebook(exercise, language(), site)
    return download(text, f"{item.slug.replace('-', '_')}.{suffix}")


@bp.get("/files/<name>")
@allow(Access.MEMBER)
def attachment(item_id: int, name: str) -> ResponseReturnValue:
    item = _opened_or_404(item_id)
    exercise = exercise_of(item.snapshot_id)
    if name not in exercise.attachments or not is_installed(item):
        abort(404)
    folder = required_lesson(item.content_lesson_id, item.bundle).folder / exercise.package
    return download(attached_file(folder, exercise, name), name, "text/csv")


@bp.get("/solution")
@allow(Access.MEMBER)
def solution(item_id: int) -> str:
    item = item_or_404(item_id, ExerciseKind)
    if not _solution_is_out(item):
        raise Refusal(_("Solutions are shown once all of the lesson's exercises have closed."))
    source = solution_source(required_lesson(item.content_lesson_id, item.bundle).folder, exercise_of(item.snapshot_id))
    return render_template("workbench/solution.html", item=item, source=source)
