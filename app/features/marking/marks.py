"""Save marks. The markers of one question hold a lock in turn, and none replaces a mark that they have not seen."""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from flask_babel import _

from app.core.audit import audit_condition, record
from app.core.database import db, utcnow
from app.core.pages.access import MAX_ID
from app.core.pages.versions import Version
from app.core.refusal import Refusal
from app.domain.courses.items.listing import lock_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.courses.members.sections import chosen_section_id
from app.domain.work.answers.models import Mark
from app.features.marking.queue import Queue, QueueEntry
from grading.text import tidy_text

MAX_COMMENT_CHARACTERS = 3000
# The actions in the audit log.
MARKED, CONFIRMED_IN_BULK = "answer-marked", "suggestion-confirmed"


class Conflict(Refusal):
    """Someone else's mark is there, or the rubric is no longer the one that was shown."""


@dataclass(frozen=True)
class Judgement:
    """A mark to be saved: the criteria met and the comment. Answers that are marked together share a `batch`."""

    criteria: frozenset[str]
    comment: str = ""
    batch: int = field(default_factory=lambda: secrets.randbelow(MAX_ID), compare=False)

    @classmethod
    def of(cls, criteria: Iterable[str], comments: Iterable[str] = ()) -> Self:
        parts = dict.fromkeys(part for comment in comments for part in paragraphs(comment))
        return cls(frozenset(criteria), "\n\n".join(parts))

    def is_same_as(self, mark: Mark) -> bool:
        return self.criteria == set(mark.criteria) and self.comment == mark.comment


def paragraphs(comment: str) -> list[str]:
    return [part.strip() for part in tidy_text(comment).split("\n\n") if part.strip()]


def lock_marking_queue(item: Item) -> Queue:
    """Lock the question's marks and suggestions until the commit, and return its queue.

    A worker locks its job's row first, so a request that queues a job while holding this lock could deadlock with it.
    """
    lock_items(item)
    return Queue(item, chosen_section_id())


def marks_version(item: Item, entries: Iterable[QueueEntry]) -> Version:
    """The version of these answers' marks, by answer id. An answer with no mark has no entry in it."""
    shown = {str(entry.id): [entry.mark.criteria, entry.mark.comment] for entry in entries if entry.mark}
    return Version(shown, audit_condition(item.course_id, MARKED, CONFIRMED_IN_BULK, item_ids=[item.id]))


def give_mark(by: Membership, item: Item, entry: QueueEntry, judgement: Judgement, action: str = MARKED) -> None:
    """Save a mark, unless it would replace one that the page did not show. The caller locks the queue."""
    if len(judgement.comment) > MAX_COMMENT_CHARACTERS:
        raise Refusal(_("Shorten the comment to %(limit)s characters.", limit=MAX_COMMENT_CHARACTERS))
    if not judgement.criteria <= set(entry.criterion_ids):
        raise Conflict(_("The rubric changed while you had this open. Check your ticks and save again."))
    old = entry.mark
    if old and judgement.is_same_as(old):
        return
    if old and marks_version(item, [entry]).has_changed(str(entry.id)):
        raise Conflict(_("This answer was marked while you had it open. Your mark has not been saved yet."))
    met = [name for name in entry.criterion_ids if name in judgement.criteria]
    changes: dict[str, tuple[object, object]] = {
        "score": (old and entry.score_for(old.criteria), entry.score_for(met)),
        "criteria": (old and old.criteria, met),
    }
    if judgement.comment != (old.comment if old else ""):
        changes["comment"] = (old and old.comment, judgement.comment)
    for author in entry.authors:
        record(by, action, changes, item_id=item.id, student_id=author.id)
    entry.mark = mark = old or Mark(answer_id=entry.id)
    mark.criteria = met
    mark.comment = judgement.comment
    mark.batch = judgement.batch
    mark.marker_id = by.user_id
    mark.marked_at = utcnow()
    db.session.add(mark)
    for suggestion in entry.suggestions.values():
        suggestion.confirmed_in_bulk = action == CONFIRMED_IN_BULK
    while entry.outdated:  # nobody saw them, so they say nothing of agreement
        db.session.delete(entry.outdated.pop())


def mark_together(
    by: Membership, queue: Queue, answer_ids: Iterable[int], judgement: Judgement, action: str = MARKED
) -> list[QueueEntry]:
    """Give several answers one mark, and return those that took it. An answer that has changed since is skipped."""
    marked = []
    for entry in filter(None, map(queue.entries.get, answer_ids)):
        with suppress(Conflict):
            give_mark(by, queue.item, entry, judgement, action)
            marked.append(entry)
    return marked
