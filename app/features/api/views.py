"""Version 1 of the API."""

from typing import Any

import sqlalchemy as sa
from flask import Blueprint, abort, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _
from sqlalchemy.orm import joinedload, selectinload
from werkzeug.datastructures import FileStorage

from app.core.database import db
from app.core.pages.access import MAX_ID, Access, allow, csrf
from app.core.pages.languages import language, plain
from app.core.pages.responses import api_error, download, public_url, received_at
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.access import item_or_404, item_url
from app.domain.courses.items.listing import course_items, items_of_kind
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.rules.admission import locked_rules, require_accepting, rules_for
from app.domain.grades.formula.outside import columns_of
from app.domain.grades.gradebook.book import visible_transcript
from app.domain.grades.gradebook.exports import grade_table
from app.domain.work.submissions.exercise_matching import best_matching_exercise
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.submissions.marked_part import Upload, read_file
from app.domain.work.submissions.models import CodeSubmission
from app.domain.work.submissions.presentation import rendered_report, submission_or_404
from app.domain.work.submissions.progress import progress_of
from app.domain.work.submissions.sharing import belongs_to_student, is_owner
from app.domain.work.submissions.submitting import submit_code
from app.features.api import documents
from app.features.api.client_file import FILE_NAME, client_source
from app.features.api.display import display_of
from app.features.api.models import Scope
from app.features.api.sections import adapter_advice
from app.features.api.source_map import SourceMap
from app.features.api.tokens import require_token
from grading.runner import UploadedCode, UploadRefused
from grading.text import LANGUAGES

PAGE_SIZE = 200

bp = Blueprint("api", __name__, url_prefix="/api/v1")
csrf.exempt(bp)  # the API ignores cookies


def _require(scope: Scope) -> None:
    if require_token().scope != scope:
        abort(api_error(403, "insufficient_scope", _("This needs a token with the scope “%(scope)s”.", scope=scope)))


def _reads_everybody() -> bool:
    return member().is_staff and require_token().scope == Scope.READ


def _readable_submission(submission_id: int) -> CodeSubmission:
    submission = submission_or_404(submission_id)
    return submission if is_owner(submission, member().user_id) or _reads_everybody() else abort(404)


def _id_argument(name: str) -> int | None:
    if name not in request.args:
        return None
    number = request.args.get(name, -1, type=int)
    return number if 0 <= number <= MAX_ID else abort(api_error(400, "invalid_request", f"{name}: 0…{MAX_ID}"))


@bp.get("/margem_client.py")
@allow(Access.PUBLIC)
def client() -> ResponseReturnValue:
    wanted = request.args.get("language", "")
    return download(client_source(wanted if wanted in LANGUAGES else language()), FILE_NAME, "text/x-python")


@bp.get(f"{COURSE}/exercises")
@allow(Access.MEMBER)
def exercises() -> ResponseReturnValue:
    items = items_of_kind(course_items(course()), ExerciseKind)
    transcript = visible_transcript(course(), member().user_id, items)
    return {"exercises": [documents.exercise(item, transcript) for item in items]}


@bp.get(f"{COURSE}/exercises/<int:item_id>")
@allow(Access.MEMBER)
def exercise(item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id, ExerciseKind)
    return documents.exercise(item, visible_transcript(course(), member().user_id, [item]))


def _why_not_an_attempt(item: Item, contents: UploadedCode) -> str | None:
    """Return why the file is no attempt at the exercise, with advice, or None if it is one."""
    try:
        contents.require_attempt_at(exercise_of(item.snapshot_id))
    except UploadRefused as refused:
        parts = [refused.text(language())]
        if best := best_matching_exercise(member(), contents):
            parts += [_("It fits the exercise “%(title)s”: send it there.", title=plain(best.title))]
            parts += [public_url(item_url(best))]
        elif refused.adapter:
            parts += [adapter_advice(), refused.adapter]
        return "\n\n".join(parts)
    return None


def _uploaded(file: FileStorage) -> tuple[str, Upload | None]:
    """Return the source in `file`, and what is kept for staff to read: the form's `notebook`, or else that file."""
    source, upload = read_file(file)
    return source, read_file(request.files["notebook"])[1] if "notebook" in request.files else upload


@bp.post(f"{COURSE}/exercises/<int:item_id>/<any(submissions, prechecks, practice):sending>")
@allow(Access.MEMBER)
def send(item_id: int, sending: str) -> ResponseReturnValue:
    _require(Scope.SUBMIT)
    item = item_or_404(item_id, ExerciseKind)
    is_precheck = sending == "prechecks"
    if not member().is_staff and (rules := rules_for(member(), item)).upcoming:
        require_accepting(rules)  # any other refusal would name its functions
    if (file := request.files.get("file")) is None:
        return api_error(400, "invalid_request", _("Send the code as the file “file” of a multipart form."))
    try:
        source, upload = _uploaded(file)
    except UploadRefused as refused:
        return api_error(422, "invalid_file", refused.text(language()))
    if not is_precheck and (reason := _why_not_an_attempt(item, UploadedCode(source))):
        return api_error(422, "invalid_file", reason)
    rules = locked_rules(member(), item.id, received_at()) or abort(404)
    submission, is_new = submit_code(
        member(),
        rules,
        file.filename or "",
        source,
        precheck=is_precheck,
        practice=sending == "practice",
        upload=upload,
    )
    db.session.commit()
    address = url_for(".submission", submission_id=submission.id)
    return documents.submission(submission), 201 if is_new else 200, {"Location": address}


@bp.get(f"{COURSE}/submissions")
@allow(Access.MEMBER)
def submissions() -> ResponseReturnValue:
    query = (
        sa.select(CodeSubmission)
        .join(Item)
        .where(Item.course_id == course().id)
        .options(joinedload(CodeSubmission.result), selectinload(CodeSubmission.shares))
    )
    filters: dict[str, Any] = {}
    if (item_id := _id_argument("exercise")) is not None:
        filters["exercise"] = item_id
        query = query.where(CodeSubmission.item_id == item_id)
    if (student_id := _id_argument("student")) is not None:
        filters["student"] = student_id
        query = query.where(belongs_to_student(student_id))
    if not _reads_everybody():
        query = query.where(belongs_to_student(member().user_id))
    query = query.where(CodeSubmission.id > (_id_argument("after") or 0)).order_by(CodeSubmission.id)
    found = db.session.scalars(query.limit(PAGE_SIZE + 1)).all()
    page = found[:PAGE_SIZE]
    next_page = public_url(url_for(".submissions", after=page[-1].id, **filters)) if len(found) > PAGE_SIZE else None
    return {"submissions": [documents.submission(row) for row in page], "next": next_page}


@bp.get(f"{COURSE}/submissions/<int:submission_id>")
@allow(Access.MEMBER)
def submission(submission_id: int) -> ResponseReturnValue:
    found = _readable_submission(submission_id)
    is_diagnosing = bool(progress_of(found).step)
    report = found.result and documents.report(rendered_report(found, found.result)) | {"diagnosing": is_diagnosing}
    return documents.submission(found) | {"source": found.source, "report": report}


@bp.get(f"{COURSE}/submissions/<int:submission_id>/display")
@allow(Access.MEMBER)
def display(submission_id: int) -> ResponseReturnValue:
    found = _readable_submission(submission_id)
    return display_of(found, SourceMap(found.source, request.args.get("cells", "")), request.args.get("seen"))


@bp.get(f"{COURSE}/grades")
@allow(Access.STAFF)
def grades() -> ResponseReturnValue:
    _require(Scope.READ)
    return {
        "course": course().name,
        "scale": course().scale,
        "items": [documents.item(item) for item in course_items(course())],
        "columns": [documents.column(column) for column in columns_of(course())],
        "students": [documents.student(row) for row in grade_table(course()).rows],
    }
