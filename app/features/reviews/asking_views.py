"""A student's pages: their requests, and the form for a new one."""

from datetime import timedelta
from itertools import groupby

from flask import Blueprint, abort, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.database import utcnow
from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page, refusals_on
from app.core.pages.languages import plain
from app.core.pages.responses import commit_and_redirect
from app.core.pages.versions import is_saving
from app.core.refusal import Refusal
from app.domain.courses.items.access import item_or_404
from app.domain.courses.items.listing import lock_course
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.rules.grades import Grade
from app.domain.grades.formula.outside import column_or_404
from app.domain.grades.gradebook.book import visible_transcript
from app.features.reviews.asking import ReviewCase, ask, cases_of, requests_of, withdraw
from app.features.reviews.forms import AskingForm
from app.features.reviews.models import ReviewRequest, Subject
from app.features.reviews.queue import request_or_404
from app.features.reviews.subjects import asking_url, grade_on, maximum_of, subject_name
from app.features.reviews.windows import window_of

bp = Blueprint("asking", __name__, url_prefix=f"{COURSE}/my-reviews")
bp.add_app_template_global(asking_url, "review_url")
bp.add_app_template_global(subject_name, "review_subject")
bp.add_app_template_global(maximum_of, "review_top")

REPLIES_SHOWN_FOR = timedelta(days=7)


@bp.app_template_global()
def own_reviews() -> tuple[bool, list[ReviewRequest]]:
    """Return whether the student's home page links to their reviews, and the replies of the last few days."""
    if member().is_staff:
        return False, []
    requests = requests_of(member())
    replies = [
        request for request in requests if request.answered_at and request.answered_at > utcnow() - REPLIES_SHOWN_FOR
    ]
    return bool(requests or (window_of(course()) and not course().closed_at)), replies


@bp.app_template_global()
def review_case(grade: Grade) -> ReviewCase | None:
    """Return the review case to show beside a score, or None if the student cannot have one."""
    if member().is_staff or grade.as_student_sees_it().score is None or not window_of(course()):
        return None
    return cases_of(member(), [grade])[0]


@bp.get("")
@allow(Access.MEMBER)
def mine() -> ResponseReturnValue:
    if member().is_staff:
        return redirect(url_for("reviews.queue"))
    window = window_of(course())
    grades = visible_transcript(course(), member().user_id).by_key if window else {}
    scored = [grade for grade in grades.values() if grade.score is not None]
    scored.sort(key=lambda grade: isinstance(grade, Grade))  # exams first
    cases = (case for case in cases_of(member(), scored) if not case.refusal_reason)

    def group(case: ReviewCase) -> str:
        return plain(case.subject.lesson_title) if isinstance(case.subject, Item) else _("Exams and other work")

    return render_template(
        "reviews/mine.html",
        requests=[request for request in requests_of(member()) if not request.withdrawn_at],
        groups=[(title, list(in_group)) for title, in_group in groupby(cases, group)],
        window=window,
    )


def _request_page(subject: Subject) -> ResponseReturnValue:
    if member().is_staff:
        return redirect(url_for("reviews.queue"))
    if is_saving():
        lock_course(course())
    (case,) = cases_of(member(), [grade_on(subject, course(), member().user_id)])
    if case.grade.score is None and not case.requests and not is_saving():
        abort(404)
    # Whoever withdrew a request may only have wanted to reword it.
    form = AskingForm(grounds=next((request.grounds for request in case.requests if request.withdrawn_at), ""))
    if form.validate_on_submit():
        with refusals_on(form):
            ask(case, form.grounds.data)
            return commit_and_redirect(_("Your request was sent."), asking_url(subject))
    return form_page("reviews/asking.html", form, case=case)


@bp.route("/items/<int:item_id>", methods=["GET", "POST"])
@allow(Access.MEMBER)
def about_item(item_id: int) -> ResponseReturnValue:
    return _request_page(item_or_404(item_id))


@bp.route("/columns/<int:column_id>", methods=["GET", "POST"])
@allow(Access.MEMBER)
def about_column(column_id: int) -> ResponseReturnValue:
    return _request_page(column_or_404(column_id))


@bp.post("/<int:request_id>/withdrawal")
@allow(Access.MEMBER, when_closed=True)
def withdrawal(request_id: int) -> ResponseReturnValue:
    lock_course(course())
    request = request_or_404(request_id, ReviewRequest.user_id == member().user_id)
    question = request.question
    page = url_for("reports.report", submission_id=question.submission_id) if question else asking_url(request.subject)
    try:
        withdraw(request)
    except Refusal as refusal:
        flash(str(refusal), "warning")
        return redirect(page, 303)
    return commit_and_redirect(_("Your request is withdrawn."), page)
