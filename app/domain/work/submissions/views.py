"""The pages of one submission (report, source and figures), for its author and the course's staff."""

from pathlib import PurePath

from flask import Blueprint, abort, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.audit import record
from app.core.database import db
from app.core.drawings import drawing_response
from app.core.pages.access import Access, allow
from app.core.pages.languages import language
from app.core.pages.responses import commit_and_redirect, download
from app.domain.courses.items.access import is_installed
from app.domain.courses.items.listing import lesson_pauses
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.admission import rules_for
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.submissions.models import CodeSubmission, Result
from app.domain.work.submissions.presentation import (
    check_figure,
    headline,
    rendered_report,
    submission_or_404,
)
from app.domain.work.submissions.progress import progress_for_reader, progress_token
from app.domain.work.submissions.searching import ask_for_search, can_be_searched
from app.domain.work.submissions.sharing import is_owner, owners_of
from app.domain.work.submissions.submitting import queue_again
from grading.reports import RenderedCheck, Report, condense, instance_npz

bp = Blueprint("reports", __name__, url_prefix=f"{COURSE}/submissions/<int:submission_id>")
bp.add_app_template_test(lambda item: isinstance(item.type, ExerciseKind), "exercise")


def _check_or_404(submission: CodeSubmission, check_id: str) -> tuple[Result, RenderedCheck]:
    result = submission.result or abort(404)
    check = next((check for check in rendered_report(submission, result).all_results if check.id == check_id), None)
    return result, check or abort(404)


@bp.get("")
@allow(Access.MEMBER)
def report(submission_id: int) -> str:
    submission = submission_or_404(submission_id)
    item = submission.item
    progress = progress_for_reader(submission)
    result = submission.result
    worded = rendered_report(submission, result) if result else None
    skipped = worded.skipped if worded else ()
    is_mine = is_owner(submission, member().user_id)
    author = member() if is_mine else db.session.get(Membership, (item.course_id, submission.user_id)) or member()
    return render_template(
        "submissions/report.html",
        submission=submission,
        item=item,
        author=member().user if is_mine else submission.sender,
        owners=owners_of(submission),
        rules=rules_for(author, item),
        report=worded and condense(worded, language()),
        headline=worded and headline(submission, worded),
        diagnosis_step=progress.diagnosis_step,
        offers_search=is_mine and not course().archived and not progress.step and can_be_searched(submission),
        is_installed=is_installed(item),
        skipped_lines={line for part in skipped for line in range(part.first_line, part.last_line + 1)},
        progress=progress,
        progress_url=url_for("grading_progress.state", token=progress_token(submission.id)),
        pause_numbers={slug: number for number, slug in lesson_pauses(course(), item.lesson_id)} if result else {},
    )


@bp.get("/source")
@allow(Access.MEMBER)
def source(submission_id: int) -> ResponseReturnValue:
    submission = submission_or_404(submission_id)
    return download(submission.source, f"{PurePath(submission.filename).stem or submission.item.slug}.py")


@bp.get("/checks/<check_id>/instance.npz")
@allow(Access.MEMBER)
def instance(submission_id: int, check_id: str) -> ResponseReturnValue:
    result, check = _check_or_404(submission_or_404(submission_id), check_id)
    if not check.has_instance:
        abort(404)
    return download(instance_npz(Report.model_validate_json(result.report), check_id), check.file_name)


@bp.get("/checks/<check_id>/figure.svg")
@allow(Access.MEMBER)
def figure(submission_id: int, check_id: str) -> ResponseReturnValue:
    submission = submission_or_404(submission_id)
    result, check = _check_or_404(submission, check_id)
    if not check.has_figure or not is_installed(submission.item):
        abort(404)
    return drawing_response(check_figure(submission, result, check_id), alt=check.figure_alt)


@bp.post("/search")
@allow(Access.MEMBER, when_closed=True)
def search(submission_id: int) -> ResponseReturnValue:
    submission = submission_or_404(submission_id)
    if not is_owner(submission, member().user_id):
        abort(403)
    ask_for_search(submission)
    db.session.commit()
    return redirect(url_for(".report", submission_id=submission.id, _anchor="search"), 303)


@bp.post("/retry")
@allow(Access.STAFF)
def retry(submission_id: int) -> ResponseReturnValue:
    submission = submission_or_404(submission_id)
    if submission.set_aside:
        queue_again(submission)
        record(
            member(),
            "queued-again",
            {"set_aside": (True, submission.set_aside)},
            item_id=submission.item.id,
            student_id=submission.user_id,
        )
    return commit_and_redirect(_("It is back in the queue."), url_for(".report", submission_id=submission.id))
