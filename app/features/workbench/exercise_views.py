"""An exercise's page: its statement, editor, starter, uploads and, in the end, its solution."""

from collections.abc import Sequence
from contextlib import suppress

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.database import db
from app.core.pages.access import MAX_ID, Access, allow
from app.core.pages.languages import language
from app.core.pages.responses import download, public_url
from app.core.refusal import Refusal
from app.domain.content.bundles import required_lesson
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.access import is_installed, item_or_404, item_url
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.rules.admission import rules_for
from app.domain.courses.rules.embargo import embargo_notice
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.courses.rules.release import student_has_key
from app.domain.grades.gradebook.book import visible_transcript
from app.domain.identity.sessions import me
from app.domain.work.answers.markable import is_marked
from app.domain.work.submissions.exercise_matching import best_matching_exercise
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.submissions.marked_part import kept_file
from app.domain.work.submissions.models import CodeSubmission, Use
from app.domain.work.submissions.practice import grades_practice, is_embargoed, is_practising
from app.domain.work.submissions.presentation import submission_or_404
from app.domain.work.submissions.progress import GradingProgress, progress_of, progress_token
from app.domain.work.submissions.submitting import submissions_of, submit_code
from app.features.workbench.code_drafts import CodeDrafts, Editor, is_starter, latest_code
from app.features.workbench.steps import Explanation, explanation_of
from app.features.workbench.uploads import keep_typed_code, lock_exercise, opened_or_404, uploaded_code
from grading.lessons import SiteUrls, attached_file, solution_source, starter_notebook, starter_script
from grading.runner import UploadedCode, UploadRefused

bp = Blueprint("submissions", __name__, url_prefix=f"{COURSE}/exercises/<int:item_id>")


def _solution_is_out(item: Item) -> bool:
    return is_installed(item) and (member().is_staff or student_has_key(member(), item))


def _editor(item: Item, submissions: Sequence[CodeSubmission]) -> Editor:
    drafts = CodeDrafts.load(rules_for(member(), item), me().id)
    if request.form.get("code", "").strip():  # it was refused
        return Editor(drafts, request.form["code"], is_chosen=True)
    if (number := request.args.get("submission", type=int)) is None:
        return latest_code(drafts, submissions)
    submission = submission_or_404(number if 0 < number <= MAX_ID else abort(404))
    return Editor(drafts, submission.source, submission, is_chosen=True) if submission.item is item else abort(404)


def _explanation(submission: CodeSubmission | None) -> Explanation:
    if submission and (result := submission.result) and result.score < 1:
        return explanation_of(result.report, result.snapshot_id, submission.source)
    return Explanation()


def _exercise_page(item: Item, problem: str | None = None, **hints: object) -> str:
    grade = visible_transcript(course(), me().id, [item]).grades[item.id]
    submissions = submissions_of(item, me().id)
    editor = _editor(item, submissions)
    # The page explains the submission in the editor, or else the latest, and follows it while it is graded.
    followed = editor.submission or next((sent for sent in submissions if sent.use != Use.PRECHECK), None)
    progress = progress_of(followed) if followed else GradingProgress()
    return render_template(
        "workbench/exercise.html",
        item=item,
        exercise=exercise_of(item.snapshot_id),
        grade=grade,
        submissions=submissions,
        editor=editor,
        opened=editor.submission,
        followed=followed,
        progress=progress,
        progress_url=followed and url_for("grading_progress.state", token=progress_token(followed.id)),
        explanation=_explanation(followed),
        is_practising=is_practising(member(), grade.rules),
        grades_practice=grades_practice(member(), grade.rules),
        embargo_notice=embargo_notice() if is_embargoed(member(), grade.rules) else None,
        solution_is_out=_solution_is_out(item),
        problem=problem,
        **hints,
    )


@bp.get("")
@allow(Access.MEMBER)
def exercise(item_id: int) -> str:
    return _exercise_page(item_or_404(item_id, ExerciseKind))


def _code_to_send(item: Item) -> tuple[str, str]:
    """Return the file's name, empty for typed code, and its source."""
    if number := request.form.get("prechecked", type=int):
        if prechecked := next(
            (submission for submission in submissions_of(item, me().id) if submission.id == number), None
        ):
            return prechecked.filename, prechecked.source
        raise Refusal(_("That pre-check is no longer kept. Send the file again."))
    filename, source = uploaded_code()
    if not filename and is_starter(item, source):
        raise Refusal(_("This is still the starter, so it was not sent. Write your code or choose a file first."))
    return filename, source


def _keep_draft(rules: RulesInEffect) -> None:
    """Save the editor's code, unless it is the starter or a submission on which nothing was typed."""
    code = request.form.get("code", "").replace("\r\n", "\n")
    if "stamps" not in request.form or is_starter(rules.item, code):
        return
    if request.form.get("stamp") or all(sent.source != code for sent in submissions_of(rules.item, me().id)):
        with suppress(Refusal):  # too long to keep: sending it says so
            keep_typed_code(rules)


def _refused(item: Item, problem: str, **hints: object) -> ResponseReturnValue:
    db.session.rollback()
    if "stamps" in request.form:
        _keep_draft(lock_exercise(item))
        db.session.commit()
    return _exercise_page(item, problem, **hints), 422


def _refusal_page(item: Item, contents: UploadedCode) -> ResponseReturnValue | None:
    """If the file is no attempt at the exercise, return the page that says why and which exercise it may fit."""
    try:
        contents.require_attempt_at(exercise_of(item.snapshot_id))
    except UploadRefused as refused:
        if best := best_matching_exercise(member(), contents):
            return _refused(item, refused.text(language()), fitting=best)
        return _refused(item, refused.text(language()), adapter=refused.adapter)
    return None


@bp.post("")
@allow(Access.MEMBER)
def upload(item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id, ExerciseKind)
    is_practice = "practice" in request.form
    try:
        filename, source = _code_to_send(item)
        if page := _refusal_page(item, UploadedCode(source)):
            return page
        file = kept_file(request.files.get("file"))
        rules = lock_exercise(item)
        submission, is_new = submit_code(
            member(), rules, filename, source, precheck=False, practice=is_practice, upload=file
        )
    except Refusal as refusal:
        return _refused(item, str(refusal))
    _keep_draft(rules)  # only now, since a team is locked in one order
    db.session.commit()
    if file and not is_new and rules.accepting and is_marked(item) and not member().is_staff:
        flash(_("Staff will mark this version. It used no attempt."), "success")
    elif not is_new:
        flash(_("You had sent exactly this code before, so no attempt was used."), "info")
    return redirect(url_for("reports.report", submission_id=submission.id), 303)


@bp.get("/starter.<any(py, ipynb):suffix>")
@allow(Access.MEMBER)
def starter(item_id: int, suffix: str) -> ResponseReturnValue:
    item = opened_or_404(item_id)
    exercise = exercise_of(item.snapshot_id)
    site = SiteUrls(client=public_url(url_for("api.client", language=language())), exercise=public_url(item_url(item)))
    text = starter_script(exercise, language()) if suffix == "py" else starter_notebook(exercise, language(), site)
    return download(text, f"{item.slug.replace('-', '_')}.{suffix}")


@bp.get("/files/<name>")
@allow(Access.MEMBER)
def attachment(item_id: int, name: str) -> ResponseReturnValue:
    item = opened_or_404(item_id)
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
