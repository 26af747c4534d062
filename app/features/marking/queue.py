"""One item's answers, in the order in which they are marked."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property, lru_cache
from statistics import fmean

import sqlalchemy as sa
from flask_babel import _

from app.core.database import db, insert, utcnow
from app.core.grouping import group_by
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.identity.models import User
from app.domain.work.answers.markable import MarkableKind, markable_kind
from app.domain.work.answers.marking_progress import queued_answers
from app.domain.work.answers.models import Answer, Mark
from app.domain.work.answers.rubric import course_rubric, rubric_digest, rubric_score
from app.features.marking.anonymity import without_names, words_of
from app.features.marking.models import Bookmark, Sorting, Suggestion, SuggestionSource
from grading.questions import Criterion

MARKS_TO_LEARN = 10
# Marks from one end of the queue teach the learner little, so the first are drawn from all of it.
MAX_SAMPLE = 40
BOOKMARK_LASTS = timedelta(minutes=5)


@lru_cache(maxsize=256)
def subject_words(kind: MarkableKind, snapshot_id: str) -> set[str]:
    return words_of(wording for text in kind.task(snapshot_id) for wording in text.values())


@dataclass
class QueueEntry:
    """An answer that counts, with its rubric, its mark and its suggestions."""

    answer: Answer
    authors: list[User]  # a student, or a team
    kind: MarkableKind
    rubric: list[Criterion]
    mark: Mark | None
    suggestions: dict[str, Suggestion] = field(default_factory=dict)  # by source, the unusable ones too
    outdated: list[Suggestion] = field(default_factory=list)  # made for another wording of the rubric

    @property
    def id(self) -> int:
        return self.answer.id

    @property
    def author_ids(self) -> set[int]:
        return {author.id for author in self.authors}

    def hide_names(self, text: str) -> str:
        ordinary = subject_words(self.kind, self.answer.snapshot_id)
        for author in self.authors:
            text = without_names(text, author, ordinary=ordinary)
        return text

    @property
    def text(self) -> str:
        """The answer's text with its author's name hidden or, where it is no text, a name for it."""
        return self.hide_names(self.answer.text) if self.kind.has_texts else _("Work no. %(number)s", number=self.id)

    @cached_property
    def words(self) -> str:
        """The normalised text: equal for answers that differ only in case, spacing or a final full stop."""
        return " ".join(self.answer.text.casefold().split()).rstrip(".") if self.kind.has_texts else str(self.id)

    @property
    def criterion_ids(self) -> tuple[str, ...]:
        return tuple(criterion.id for criterion in self.rubric)

    def score_for(self, met: Sequence[str]) -> float:
        return rubric_score(self.rubric, met)

    def suggestion(self, source: str) -> Suggestion | None:
        found = self.suggestions.get(source)
        return found if found and found.score is not None else None


def authors_of(entries: Iterable[QueueEntry]) -> set[int]:
    return {author.id for entry in entries for author in entry.authors}


def group_identical(entries: Iterable[QueueEntry]) -> list[list[QueueEntry]]:
    """Group the identical answers, so that each text is read once."""
    return list(group_by(entries, lambda entry: (entry.words, entry.criterion_ids)).values())


class Queue:
    def __init__(self, item: Item, section_id: int | None = None) -> None:
        """Load every section's answers, which the learner needs. `in_view` narrows them to `section_id`."""
        self.item = item
        self._authors = set(db.session.scalars(student_user_ids(item.course_id, section_id))) if section_id else None
        self.kind = markable_kind(item)
        queued = queued_answers([item])
        query = sa.select(Answer, User, Mark).join_from(queued, Answer, Answer.id == queued.c.answer_id)
        query = query.join(User, User.id == queued.c.user_id).outerjoin(Mark, Mark.answer_id == Answer.id)
        query = query.order_by(Answer.id, User.id)
        rows = db.session.execute(query.execution_options(populate_existing=True)).all()
        rubrics = {name: course_rubric(item, name) for name in {answer.rubric_id for answer, _author, _mark in rows}}
        digests = {name: rubric_digest(rubric) for name, rubric in rubrics.items()}
        self.entries: dict[int, QueueEntry] = {}
        for answer, author, mark in rows:
            unsigned = QueueEntry(answer, [], self.kind, rubrics[answer.rubric_id], mark)
            self.entries.setdefault(answer.id, unsigned).authors.append(author)
        suggestions = sa.select(Suggestion).join(Answer).where(Answer.item_id == item.id)
        for suggestion in db.session.scalars(suggestions.execution_options(populate_existing=True)):
            entry = self.entries.get(suggestion.answer_id)
            if entry and (entry.mark or suggestion.rubric_digest == digests[entry.answer.rubric_id]):
                entry.suggestions[suggestion.source] = suggestion
            elif entry:
                entry.outdated.append(suggestion)
        self.sorting = db.session.get(Sorting, item.id)
        marked_at = {entry.id: entry.mark.marked_at for entry in self.entries.values() if entry.mark}
        latest_first = sorted(marked_at, key=marked_at.__getitem__, reverse=True)
        self.marked = [self.entries[answer_id] for answer_id in latest_first]

    def entry_for(self, answer: Answer) -> QueueEntry | None:
        """Return the answer's entry or, if it has been replaced, that of its author's newer one."""
        theirs = (entry for entry in reversed(self.entries.values()) if answer.user_id in entry.author_ids)
        return self.entries.get(answer.id) or min(theirs, key=lambda entry: bool(entry.mark), default=None)

    def in_view(self, entries: Iterable[QueueEntry]) -> list[QueueEntry]:
        return [entry for entry in entries if self._authors is None or entry.author_ids & self._authors]

    @cached_property
    def groups(self) -> list[list[QueueEntry]]:
        """All the answers, grouped by similarity, with the groups of highest suggested score first."""
        alike = self.sorting.groups if self.sorting else []
        leaders = {answer_id: group[0] for group in alike for answer_id in group}
        groups: dict[object, list[QueueEntry]] = defaultdict(list)
        for stack in group_identical(self.entries.values()):
            groups[leaders.get(stack[0].id, stack[0].id), stack[0].criterion_ids] += stack
        return sorted(groups.values(), key=lambda group: (-_expected_score(group), _shuffle_key(group)))

    @cached_property
    def waiting(self) -> list[QueueEntry]:
        return [entry for group in self.groups for entry in group if not entry.mark]

    def similar_unmarked(self, entry: QueueEntry) -> list[QueueEntry]:
        """Return the other answers of the entry's group that wait for a mark."""
        group = next(group for group in self.groups if any(other is entry for other in group))
        return [other for other in self.in_view(group) if other is not entry and not other.mark]

    def marked_with(self, entry: QueueEntry) -> list[QueueEntry]:
        """Return the other answers that have the entry's mark because they were marked with it, or are identical."""
        mark = entry.mark
        return [
            other
            for other in self.entries.values()
            if mark and other.mark and other is not entry
            if (other.mark.criteria, other.mark.comment) == (mark.criteria, mark.comment)
            if other.words == entry.words or (mark.batch is not None and other.mark.batch == mark.batch)
        ]

    def _unmarked_after(self, after: QueueEntry | None) -> Iterator[QueueEntry]:
        is_sampling = len(self.marked) < min(MAX_SAMPLE, max(MARKS_TO_LEARN, len(self.entries) // 4))
        groups = sorted(self.groups, key=_shuffle_key) if is_sampling else self.groups
        order = [entry for group in groups for entry in group]
        start = next((index + 1 for index, entry in enumerate(order) if entry is after), 0)
        return (entry for entry in self.in_view(order[start:] + order[:start]) if not entry.mark and entry is not after)

    def next_for(self, marker_id: int, after: QueueEntry | None = None) -> QueueEntry | None:
        """Return the next answer to mark. Those that colleagues have open, and similar ones, come last."""
        held = {bookmark.answer_id for bookmark in colleagues_bookmarks(marker_id, self.item)}
        taken = {entry.id for group in self.groups if any(entry.id in held for entry in group) for entry in group}
        return min(self._unmarked_after(after), key=lambda entry: (entry.id in held, entry.id in taken), default=None)


def _shuffle_key(group: Sequence[QueueEntry]) -> int:
    """Return a sort key that is the same at every visit, and tells nothing of who answered first."""
    return zlib.crc32(group[0].words.encode())


def _expected_score(group: Sequence[QueueEntry]) -> float:
    guesses = (entry.suggestion(SuggestionSource.LEARNER) for entry in group)
    scores = [guess.score for guess in guesses if guess and guess.score is not None]
    return fmean(scores) if scores else float("-inf")


def colleagues_bookmarks(marker_id: int, item: Item) -> Sequence[Bookmark]:
    recent = (Bookmark.marker_id != marker_id) & (Bookmark.opened_at > utcnow() - BOOKMARK_LASTS)
    return db.session.scalars(sa.select(Bookmark).join(Answer).where(recent, Answer.item_id == item.id)).all()


def place_bookmark(marker_id: int, entry: QueueEntry) -> None:
    place = {"answer_id": entry.id, "opened_at": utcnow()}
    row = insert(Bookmark).values(marker_id=marker_id, **place)
    db.session.execute(row.on_conflict_do_update(index_elements=["marker_id"], set_=place))
