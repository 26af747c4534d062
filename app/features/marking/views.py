"""The marking pages: a lesson's questions, a question's answers, and confirming suggestions in bulk."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _, ngettext

from app.core.audit import record
from app.core.database import db
from app.core.installation import current_settings
from app.core.pages.access import Access, allow
from app.core.pages.paging import requested_page
from app.core.pages.responses import commit_and_redirect, redirect_after_commit
from app.domain.courses.items.access import item_or_404
from app.domain.courses.items.listing import items_of_kind
from app.domain.courses.items.models import Item
from app.domain.courses.items.outline import requested_outline
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.members.sections import chosen_section_id, keep_section_in_links
from app.domain.grades.gradebook.confirmation import declare_edited_cells
from app.domain.identity.sessions import me
from app.domain.work.answers.kind import MarkedKind
from app.domain.work.answers.markable import MarkableKind, is_marked
from app.domain.work.answers.marking_progress import lessons_to_mark, marking_progress
from app.domain.work.answers.models import Answer
from app.domain.work.answers.rubric import course_rubric
from app.features.marking import language_model, tasks
from app.features.marking.agreement import agreement_in
from app.features.marking.answer_page import answer_ids_in, answer_page, warn_of_ineffective_marks
from app.features.marking.marks import CONFIRMED_IN_BULK, Judgement, lock_marking_queue, mark_together
from app.features.marking.models import SuggestionSource
from app.features.marking.queue import MARKS_TO_LEARN, Queue, authors_of, group_identical

bp = Blueprint("marking", __name__, url_prefix=f"{COURSE}/marking")
keep_section_in_links(bp)


@bp.context_processor
def _language_model_context() -> dict[str, bool]:
    return {"has_language_model": language_model.is_configured(current_settings())}


def _marked_or_404(item_id: int) -> Item:
    item = item_or_404(item_id)
    return item if is_marked(item) else abort(404)


@bp.get("")
@allow(Access.STAFF)
def questions() -> str:
    outline = requested_outline()
    section_id = chosen_section_id()
    items = items_of_kind(outline.asked, MarkableKind)
    return render_template(
        "marking/questions.html",
        outline=outline,
        items=items,
        to_mark=lessons_to_mark(course(), section_id) - {outline.chosen} if len(outline.titles) > 1 else (),
        progress=marking_progress(items, section_id),
        agreement=agreement_in(course()),
    )


@bp.get("/questions/<int:item_id>")
@allow(Access.STAFF)
def question(item_id: int) -> str:
    """List the unmarked answers with one source's suggestions, or the marked answers."""
    item = _marked_or_404(item_id)
    queue = Queue(item, chosen_section_id())
    tasks.refresh_suggestions(queue)
    db.session.commit()
    show = request.args.get("show")
    if show == "marked":
        rows = [[entry] for entry in queue.in_view(queue.marked)]
    else:
        asks_model = show == SuggestionSource.LANGUAGE_MODEL and queue.kind.has_texts
        show = SuggestionSource.LANGUAGE_MODEL if asks_model else SuggestionSource.LEARNER
        rows = group_identical(queue.in_view(queue.waiting))
    page = requested_page(len(rows))
    return render_template(
        "marking/question.html",
        item=item,
        task=queue.kind.task(item.snapshot_id),
        rubric=course_rubric(item, item.snapshot_id),
        queue=queue,
        show=show,
        rows=rows[page.rows],
        page=page,
        agreement=agreement_in(course()),
        marks_to_learn=MARKS_TO_LEARN,
        learning=tasks.learn_marks.job(item.id),
        reading=tasks.read_next.job(item.id),
        unread=len(tasks.not_yet_read(queue)),
        without_suggestion=tasks.without_suggestion(queue),
    )


@bp.get("/questions/<int:item_id>/next")
@allow(Access.STAFF)
def next_answer(item_id: int) -> ResponseReturnValue:
    queue = Queue(_marked_or_404(item_id), chosen_section_id())
    entry = queue.next_for(me().id, queue.entries.get(request.args.get("after", 0, type=int)))
    return redirect(url_for(".answer", answer_id=entry.id) if entry else url_for(".question", item_id=item_id))


@bp.route("/answers/<int:answer_id>", methods=["GET", "POST"])
@allow(Access.STAFF)
def answer(answer_id: int) -> ResponseReturnValue:
    asked = db.session.get(Answer, answer_id) or abort(404)
    return answer_page(_marked_or_404(asked.item_id), asked)


@bp.post("/questions/<int:item_id>/confirm")
@allow(Access.STAFF)
def confirm(item_id: int) -> ResponseReturnValue:
    """Save the ticked suggestions as marks. Each checkbox holds the criteria shown, which may since have changed."""
    item = item_or_404(item_id, MarkedKind)
    queue = lock_marking_queue(item)
    chosen = 0
    marked = []
    for box in set(request.form.getlist("confirm")):
        answers, _colon, criteria = box.partition(":")
        answer_ids = answer_ids_in([answers])
        chosen += len(answer_ids)
        marked += mark_together(member(), queue, answer_ids, Judgement.of(criteria.split()), CONFIRMED_IN_BULK)
    declare_edited_cells((item, author) for author in authors_of(marked))
    warn_of_ineffective_marks(item, chosen, marked)
    back = url_for(".question", item_id=item.id, show=request.form.get("show"))
    if not chosen:
        flash(_("Tick the suggestions that you agree with first."), "warning")
    if not marked:
        return redirect(back, 303)
    return commit_and_redirect(ngettext("%(num)s mark confirmed.", "%(num)s marks confirmed.", len(marked)), back)


@bp.post("/questions/<int:item_id>/language-model")
@allow(Access.STAFF)
def consult(item_id: int) -> ResponseReturnValue:
    """Start or stop asking the language model about the question's answers."""
    item = item_or_404(item_id, MarkedKind)
    job = tasks.read_next.job(item.id)
    wanted = "stop" not in request.form and language_model.is_configured(current_settings())
    if wanted:
        tasks.start_reading(item)
    else:
        tasks.stop_reading(item)
    record(member(), "model-consulted", {"running": (bool(job and not job.failed), wanted)}, item_id=item.id)
    return redirect_after_commit(url_for(".question", item_id=item.id, show=SuggestionSource.LANGUAGE_MODEL))
