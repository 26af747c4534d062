"""Staff's pages: the queue, its window, and each request beside the work."""

from typing import Any

import sqlalchemy as sa
from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page, page_status
from app.core.pages.paging import requested_page
from app.core.pages.responses import commit_and_flash_outcome, commit_and_redirect
from app.core.pages.versions import is_saving
from app.domain.courses.items.listing import lock_course, lock_items
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.members.sections import keep_section_in_links
from app.domain.courses.rules.grades import Grade
from app.domain.grades.gradebook.confirmation import declare_edited_cells
from app.domain.grades.gradebook.grades import OutsideGrade
from app.features.reviews.answering import answer
from app.features.reviews.forms import AnswerForm, WindowForm
from app.features.reviews.models import IS_FOR_HELP, IS_OPEN, ReviewRequest, is_same_score
from app.features.reviews.queue import answering_url, request_or_404, requests_where, url_after
from app.features.reviews.subjects import grade_on, maximum_of
from app.features.reviews.windows import set_window, window_of

bp = Blueprint("reviews", __name__, url_prefix=f"{COURSE}/reviews")
bp.add_app_template_global(answering_url)
keep_section_in_links(bp)


def _count(query: sa.Select[ReviewRequest]) -> int:
    return db.session.scalar(query.with_only_columns(sa.func.count(ReviewRequest.id))) or 0


@bp.app_template_global()
def requests_waiting() -> tuple[int, int]:
    """Count the open requests for review, and those for help. Nobody can answer in an archived course."""
    counts = (sa.func.count().filter(~IS_FOR_HELP), sa.func.count().filter(IS_FOR_HELP))
    reviews, questions = db.session.execute(requests_where(IS_OPEN).with_only_columns(*counts)).one()
    return (0, 0) if course().archived else (reviews, questions)


def _queue_page(form: WindowForm) -> ResponseReturnValue:
    waiting = requests_where(IS_OPEN)
    answered = requests_where(ReviewRequest.answered_at.is_not(None))
    counts = (_count(waiting), _count(answered))
    shows_answered = "answered" in request.args
    query = answered.order_by(ReviewRequest.answered_at.desc()) if shows_answered else waiting
    page = requested_page(counts[shows_answered])
    related = map(sa.orm.selectinload, (ReviewRequest.student, ReviewRequest.item, ReviewRequest.column))
    listed = db.session.scalars(
        query.order_by(ReviewRequest.id).options(*related).slice(page.rows.start, page.rows.stop)
    )
    context = {"counts": counts, "shows_answered": shows_answered, "page": page, "window": window_of(course())}
    return form_page("reviews/queue.html", form, requests=listed.all(), **context)


@bp.get("")
@allow(Access.STAFF)
def queue() -> ResponseReturnValue:
    return _queue_page(WindowForm(window_of(course())))


@bp.post("")
@allow(Access.INSTRUCTOR)
def window() -> ResponseReturnValue:
    lock_course(course())
    if not (form := WindowForm(window_of(course()))).validate():
        return _queue_page(form)
    message = (
        _("Students can now ask for a review.") if form.days.data else _("Students can no longer ask for a review.")
    )
    return commit_and_flash_outcome(set_window(member(), int(form.days.data or 0) or None), message, url_for(".queue"))


def _work_context(grade: Grade | OutsideGrade, user_id: int) -> dict[str, Any]:
    if isinstance(grade, OutsideGrade):
        return {}
    item = grade.rules.item
    return {"item": item, **item.type.work_context(grade.rules, user_id)}


@bp.route("/<int:request_id>", methods=["GET", "POST"])
@allow(Access.STAFF)
def review(request_id: int) -> ResponseReturnValue:
    asked = request_or_404(request_id, ~IS_FOR_HELP)
    if is_saving():
        lock_items(*filter(None, [asked.item]))
        lock_course(course())
        asked = request_or_404(request_id, ~IS_FOR_HELP)
    grade = grade_on(asked.subject, course(), asked.user_id)
    form = AnswerForm(asked, grade.score)
    if asked.is_open and form.validate_on_submit():
        points = form.data.get("points")
        is_new = points is not None and not is_same_score(points / maximum_of(asked.subject, course()), grade.score)
        declare_edited_cells([(asked.subject, asked.user_id)])
        answer(member(), asked, form.reply.data, points if is_new else None)
        return commit_and_redirect(_("Your reply was sent."), url_after(asked))
    same = sa.select(ReviewRequest).filter_by(user_id=asked.user_id, item_id=asked.item_id, column_id=asked.column_id)
    same = same.filter_by(question_id=None, withdrawn_at=None)
    earlier = db.session.scalars(same.where(ReviewRequest.id < asked.id).order_by(ReviewRequest.id.desc())).all()
    is_too_late = is_saving() and not asked.is_open
    context = {"form": form, "asked": asked, "earlier": earlier, "grade": grade, "is_too_late": is_too_late}
    page = render_template("reviews/review.html", **context, **_work_context(grade, asked.user_id))
    return page, page_status(is_stale=is_too_late or form.is_stale, is_invalid=form.errors)
