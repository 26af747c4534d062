"""The page on which one answer is marked, together with those like it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from flask import abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _, ngettext

from app.core.database import db
from app.core.pages.responses import is_going_back
from app.core.pages.versions import is_saving
from app.core.refusal import Refusal
from app.domain.courses.items.listing import stored_adjustments
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import course, member
from app.domain.courses.members.sections import chosen_section_id
from app.domain.courses.rules.changing import adjust
from app.domain.grades.gradebook.book import gradebook
from app.domain.grades.gradebook.confirmation import declare_edited_cells, limit_grade_check_to
from app.domain.identity.models import User
from app.domain.identity.sessions import me
from app.domain.work.answers.marking_progress import still_sitting
from app.domain.work.answers.models import Answer
from app.features.marking import tasks
from app.features.marking.agreement import agreement_in
from app.features.marking.comments import reusable_comments, save_shortcuts
from app.features.marking.marks import Conflict, Judgement, give_mark, lock_marking_queue, mark_together, marks_version
from app.features.marking.queue import (
    Queue,
    QueueEntry,
    authors_of,
    colleagues_bookmarks,
    group_identical,
    place_bookmark,
)

MAX_SIMILAR_SHOWN = 20


def answer_ids_in(values: Iterable[str]) -> set[int]:
    """Parse the answer ids in checkbox values. One checkbox may hold the ids of several identical answers."""
    numbers = [number for value in values for number in value.split()]
    if not all(re.fullmatch("[0-9]{1,10}", number) for number in numbers):
        abort(400)
    return set(map(int, numbers))


def warn_of_ineffective_marks(item: Item, chosen: int, marked: Sequence[QueueEntry]) -> None:
    """Warn of the chosen answers that were left as they were, and of the marks that do not decide a score."""
    if left := chosen - len(marked):
        message = ngettext(
            "%(num)s answer was marked or changed in the meantime, and was left as it is.",
            "%(num)s answers were marked or changed in the meantime, and were left as they are.",
            left,
        )
        flash(message, "warning")
    adjustments = stored_adjustments([item], authors_of(marked)).values()
    if overruled := sum(adjustment.excused or adjustment.override is not None for adjustment in adjustments):
        message = ngettext(
            "%(num)s mark was saved but does not count: an instructor has set that score or excused the student.",
            "%(num)s marks were saved but do not count: an instructor has set those scores or excused the students.",
            overruled,
        )
        flash(message, "warning")


@dataclass
class MarkFormData:
    """The values of the marking form, as posted or as first shown."""

    criteria: list[str] = field(default_factory=list)
    reused: list[str] = field(default_factory=list)
    comment: str = ""
    together: set[int] = field(default_factory=set)
    replaces_override: bool = True

    @classmethod
    def posted(cls) -> Self:
        form = request.form
        # The button that confirms a suggestion holds its ticks.
        criteria = form["suggested"].split() if "suggested" in form else form.getlist("criteria")
        reused = [comment.replace("\r\n", "\n") for comment in form.getlist("reused")]
        together = answer_ids_in(form.getlist("together"))
        return cls(criteria, reused, form.get("comment", ""), together, "replaces_override" in form)

    @classmethod
    def fresh(cls, queue: Queue, entry: QueueEntry) -> Self:
        if entry.mark:
            group = {other.id for other in queue.marked_with(entry)}
            return cls(entry.mark.criteria, comment=entry.mark.comment, together=group)
        return cls(together={other.id for other in queue.similar_unmarked(entry) if other.words == entry.words})


def answer_page(item: Item, asked: Answer) -> ResponseReturnValue:
    """Show the student's latest answer to mark or, on a POST, save its mark."""
    queue = lock_marking_queue(item) if is_saving() else Queue(item, chosen_section_id())
    entry = queue.entry_for(asked)
    if entry is None and asked.user_id in still_sitting(item.parent):
        raise Refusal(_("This student is still sitting the exam. Their answers can be marked once they finish."))
    entry = entry or abort(404)
    replaced = _("The student has since sent this newer answer, which is the one that counts.")
    if not is_saving():
        if entry.id != asked.id:
            flash(replaced, "warning")
            return redirect(url_for(".answer", answer_id=entry.id))
        place_bookmark(me().id, entry)
        tasks.refresh_suggestions(queue)
        db.session.commit()
        return _render(queue, entry, MarkFormData.fresh(queue, entry))
    form = MarkFormData.posted()
    if is_going_back():
        return _render(queue, entry, form)
    try:
        if entry.id != asked.id:
            raise Conflict(replaced)
        return _save(queue, entry, form)
    except Refusal as refusal:
        db.session.commit()  # nothing was changed: this releases the lock
        return _render(queue, entry, form, refusal), 409 if isinstance(refusal, Conflict) else 422


def _save(queue: Queue, entry: QueueEntry, form: MarkFormData) -> ResponseReturnValue:
    judgement = Judgement.of(form.criteria, [*form.reused, form.comment])
    save_shortcuts(queue)  # fix the comments' keys before this mark changes their ranking
    give_mark(member(), queue.item, entry, judgement)
    others = mark_together(member(), queue, form.together - {entry.id}, judgement)
    marked = [entry, *others]
    if form.replaces_override and member().is_instructor:
        for author in entry.authors:
            adjust(member(), queue.item, author.id, {"override": None}, _("Replaced by a new mark"))
        # Their cells are left undeclared, so that removing the override asks for confirmation.
        declare_edited_cells((queue.item, author) for author in authors_of(others))
        limit_grade_check_to(authors_of(marked), [course().id])
    else:
        declare_edited_cells((queue.item, author) for author in authors_of(marked))
    save_shortcuts(queue)  # give the free keys to new comments
    db.session.commit()
    warn_of_ineffective_marks(queue.item, len(form.together | {entry.id}), marked)
    if following := queue.next_for(me().id, entry):
        return redirect(url_for(".answer", answer_id=following.id, saved=entry.id), 303)
    flash(_("Saved. Every answer to this question is marked."), "success")
    return redirect(url_for(".question", item_id=queue.item.id, show="marked"), 303)


def _render(queue: Queue, entry: QueueEntry, form: MarkFormData, refusal: Refusal | None = None) -> str:
    others = colleagues_bookmarks(me().id, queue.item)
    comments = reusable_comments(queue)
    similar = sorted(group_identical(queue.similar_unmarked(entry)), key=lambda stack: stack[0].words != entry.words)
    group = queue.marked_with(entry)
    book = gradebook(course(), [queue.item], among=entry.author_ids)
    grade = max((book[author].grades[queue.item.id] for author in book), key=lambda grade: grade.overridden)
    return render_template(
        "marking/answer.html",
        item=queue.item,
        task=queue.kind.task(entry.answer.snapshot_id),
        queue=queue,
        entry=entry,
        form=form,
        refusal=refusal,
        is_conflict=isinstance(refusal, Conflict),
        marker=entry.mark and entry.mark.marker_id and db.session.get(User, entry.mark.marker_id),
        colleagues=[bookmark.marker.name for bookmark in others if bookmark.answer_id == entry.id],
        similar=similar[:MAX_SIMILAR_SHOWN],
        group=group_identical(group),
        version=marks_version(queue.item, [entry, *group]),
        comments=comments | {comment: None for comment in form.reused if comment not in comments},
        grade=grade,
        saved=queue.entries.get(request.args.get("saved", 0, type=int)),
        agreement=agreement_in(course()) if entry.suggestions and not entry.mark else {},
        **queue.kind.marking_context(entry.answer, entry.hide_names),
    )
