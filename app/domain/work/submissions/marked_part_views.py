"""The pages of a notebook or zip as it was sent, and a student's actions on an exercise's marked part."""

from pathlib import PurePath

from flask import Blueprint, abort, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.languages import language
from app.core.pages.responses import commit_and_redirect, download, received_at
from app.core.refusal import Refusal
from app.domain.courses.items.access import item_or_404, item_url
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, member
from app.domain.courses.rules.admission import locked_rules
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.submissions.marked_part import Upload, choose_version, files_of, keep_version, read_file
from app.domain.work.submissions.models import CodeSubmission, SentFile
from app.domain.work.submissions.presentation import submission_or_404
from app.domain.work.submissions.submitting import attempt_with_code, lock_team
from app.domain.work.submissions.versions import attempts_of, marked_part_of, versions_of
from grading.runner import NotebookView, UploadRefused

bp = Blueprint("sent_files", __name__, url_prefix=COURSE)
bp.add_app_template_global(marked_part_of)


@bp.app_template_global()
def files_sent_with(submission: CodeSubmission) -> list[SentFile]:
    """Return the submission's files that the reader may open."""
    files = files_of(submission.item, submission.user_id if member().is_staff else member().user_id)
    return [file for file in files if file.submission_id == submission.id]


def _file_or_404(file_id: int) -> tuple[SentFile, CodeSubmission]:
    file = db.session.get(SentFile, file_id) or abort(404)
    submission = submission_or_404(file.submission_id)
    return (file, submission) if member().is_staff or file in files_sent_with(submission) else abort(404)


@bp.get("/files/<int:file_id>")
@allow(Access.MEMBER)
def notebook(file_id: int) -> str:
    file, submission = _file_or_404(file_id)
    view = NotebookView().read(file.filename, file.content)
    return render_template("submissions/file.html", file=file, submission=submission, notebook=view)


@bp.get("/files/<int:file_id>/original")
@allow(Access.MEMBER)
def original(file_id: int) -> ResponseReturnValue:
    """Download the file. For a marker it is `anonymous`, since students put their names in a file's."""
    file, submission = _file_or_404(file_id)
    suffix = ".zip" if file.content.startswith(b"PK") else ".ipynb"
    stem = "" if "anonymous" in request.args else PurePath(file.filename).stem
    return download(file.content, (stem or f"{submission.item.slug}-{file.id}") + suffix)


def _locked_rules(item: Item) -> RulesInEffect:
    rules = locked_rules(member(), item.id, received_at()) or abort(404)
    if not item.type.part_weights(item).marked:
        raise Refusal(_("This exercise has no marked part."))
    lock_team(member(), item.type.partners(item, member().user_id))
    return rules


def _uploaded_notebook() -> tuple[str, Upload]:
    try:
        source, upload = read_file(request.files["file"])
    except UploadRefused as refused:
        raise Refusal(refused.text(language())) from None
    if upload:
        return source, upload
    raise Refusal(_("Choose a notebook or a zip."))


@bp.post("/exercises/<int:item_id>/marked-part")
@allow(Access.MEMBER)
def send(item_id: int) -> ResponseReturnValue:
    """Take a notebook for the marked part alone. It is not graded, so it uses no attempt even if its code differs."""
    item = item_or_404(item_id, ExerciseKind)
    panel = item_url(item) + "#marked-part"
    try:
        source, upload = _uploaded_notebook()
        rules = _locked_rules(item)
        if not (attempts := attempts_of(item, member().user_id)):
            raise Refusal(_("Send your work for grading first."))
        twin = attempt_with_code(attempts, source)
        keep_version(rules, member().user_id, twin or attempts[0], upload, is_graded=bool(twin))
    except Refusal as refusal:
        db.session.rollback()
        flash(str(refusal), "error")
        return redirect(item_url(item), 303)
    return commit_and_redirect(_("Staff will mark this version. It used no attempt."), panel)


@bp.post("/exercises/<int:item_id>/marked-part/choice")
@allow(Access.MEMBER)
def choose(item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id, ExerciseKind)
    rules = _locked_rules(item)
    versions = {version.key: version for version in versions_of(item, member().user_id)}
    version = versions.get(request.form.get("chosen", "")) or abort(404)
    choose_version(rules, member().user_id, version.submission, version.file)
    return commit_and_redirect(_("Staff will mark this version. It used no attempt."), item_url(item) + "#marked-part")
