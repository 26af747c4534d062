"""The page on which a student asks for help with their code, and the one on which staff answer."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page, page_status, refusals_on
from app.core.pages.responses import commit_and_redirect
from app.core.pages.versions import is_saving
from app.domain.comments.models import WHOLE_CODE
from app.domain.comments.writing import lock_submission
from app.domain.courses.items.listing import lock_course
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.members.sections import keep_section_in_links
from app.domain.grades.gradebook.confirmation import declare_edited_cells
from app.domain.work.submissions.presentation import cited_line, line_count, rendered_report, submission_or_404
from app.features.reviews.asking import requests_of
from app.features.reviews.forms import HelpForm, QuestionForm
from app.features.reviews.helping import ask_for_help, give_help, refusal_reason, why_closed
from app.features.reviews.models import IS_FOR_HELP
from app.features.reviews.queue import request_or_404, url_after

bp = Blueprint("help", __name__, url_prefix=COURSE)
bp.add_app_template_global(why_closed, "why_no_help")
bp.add_app_template_global(requests_of)
keep_section_in_links(bp)


@bp.route("/submissions/<int:submission_id>/help", methods=["GET", "POST"])
@allow(Access.MEMBER, when_closed=True)  # a refusal keeps what was typed
def ask(submission_id: int) -> ResponseReturnValue:
    submission = submission_or_404(submission_id)
    report = url_for("reports.report", submission_id=submission.id)
    if member().is_staff:
        return abort(403) if is_saving() else redirect(report)
    if is_saving():
        lock_course(course())
        if not lock_submission(submission.id):
            abort(404)
    requests = requests_of(member(), for_help=True)
    # Whoever withdrew their last question may only have wanted to reword it.
    last = next((asked.question for asked in requests[:1] if asked.withdrawn_at), None)
    withdrawn = last if last and last.submission_id == submission.id else None
    line = request.args.get("line", type=int) or cited_line(submission) or WHOLE_CODE
    form = QuestionForm(submission, obj=withdrawn, line=min(max(line, WHOLE_CODE), line_count(submission)))
    if form.validate_on_submit():
        with refusals_on(form):
            asked = ask_for_help(member(), submission, form.line.data, form.text.data)
            assert asked.question
            return commit_and_redirect(_("Your question was sent."), f"{report}#comment-{asked.question.id}")
    waiting = [asked for asked in requests if asked.is_open]
    refusal = refusal_reason(member(), submission.item)
    return form_page("reviews/ask_for_help.html", form, submission=submission, waiting=waiting, refusal=refusal)


@bp.route("/reviews/<int:request_id>/help", methods=["GET", "POST"])
@allow(Access.STAFF, when_closed=True)
def answer(request_id: int) -> ResponseReturnValue:
    if is_saving():
        lock_course(course())
        declare_edited_cells([])
    asked = request_or_404(request_id, IS_FOR_HELP)
    form = HelpForm()
    if asked.is_open and form.validate_on_submit():
        give_help(member(), asked, form.reply.data)
        return commit_and_redirect(_("Your reply was sent."), url_after(asked))
    assert asked.question and asked.question.submission
    submission = asked.question.submission
    is_too_late = is_saving() and not asked.is_open
    page = render_template(
        "reviews/help.html",
        form=form,
        asked=asked,
        submission=submission,
        report=submission.result and rendered_report(submission, submission.result),
        is_too_late=is_too_late,
    )
    return page, page_status(is_stale=is_too_late, is_invalid=form.errors)
