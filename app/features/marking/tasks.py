"""Suggest marks in the background."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from app.core.database import db, insert
from app.core.grouping import group_by
from app.core.installation import current_settings
from app.core.jobs.models import Job, Lane
from app.core.jobs.queue import Save, TaskFailed, task
from app.domain.content.snapshots import marked_question_of
from app.domain.courses.items.listing import lock_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.identity.models import User
from app.domain.work.answers.models import Answer, Mark
from app.domain.work.answers.rubric import course_rubric, rubric_digest
from app.features.marking import language_model
from app.features.marking.anonymity import without_names, words_of
from app.features.marking.models import Sorting, Suggestion, SuggestionSource
from app.features.marking.queue import MARKS_TO_LEARN, Queue, QueueEntry, subject_words
from grading.text import plain_text

SuggestionRow = dict[str, Any]

# If the endpoint has refused this many answers and taken none, the fault is not in the answers.
REFUSALS_TO_STOP = 5


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _digests(queue: Queue) -> dict[str, str]:
    marks = [(entry.answer.rubric_id, entry.mark and entry.mark.criteria) for entry in queue.entries.values()]
    return {"answers_digest": _digest(list(queue.entries)), "marks_digest": _digest([marks, queue.item.corrections])}


def refresh_suggestions(queue: Queue) -> None:
    """Queue the learner's job if the answers, marks or rubric have changed since it last ran."""
    is_fresh = all(getattr(queue.sorting, name, None) == digest for name, digest in _digests(queue).items())
    if queue.kind.has_texts and not is_fresh and any(not entry.mark for entry in queue.entries.values()):
        learn_marks.enqueue(queue.item.id)


def _suggestion_row(
    entry: QueueEntry, source: SuggestionSource, criteria: list[str], score: float | None
) -> SuggestionRow:
    row = {"answer_id": entry.id, "source": source, "criteria": criteria, "score": score}
    return row | {"rubric_digest": rubric_digest(entry.rubric), "quotations": {}}


def _unmarked(item: Item) -> sa.Select[int]:
    return sa.select(Answer.id).outerjoin(Mark).where(Answer.item_id == item.id, Mark.answer_id.is_(None))


def _store_suggestions(item: Item, rows: Sequence[SuggestionRow], replacing: sa.ColumnElement[bool]) -> None:
    """Replace suggestions with `rows`, skipping the answers that were marked or erased in the meantime."""
    lock_items(item)
    db.session.execute(sa.delete(Suggestion).where(replacing, Suggestion.answer_id.in_(_unmarked(item))))
    waiting = set(db.session.scalars(_unmarked(item)))
    if rows := [row for row in rows if row["answer_id"] in waiting]:
        db.session.execute(insert(Suggestion).on_conflict_do_nothing(), rows)


def _learner_suggestions(item: Item, entries: Sequence[QueueEntry]) -> Iterator[SuggestionRow]:
    """Yield the learner's suggestions for answers whose rubrics all have the same criteria."""
    from app.features.marking.learner import Learner  # brings scikit-learn, which the web process does without

    marks = {index: frozenset(entry.mark.criteria) for index, entry in enumerate(entries) if entry.mark}
    if len(marks) < MARKS_TO_LEARN or len(set(marks.values())) < 2:
        return
    rubric_id = entries[-1].answer.rubric_id
    rubric = course_rubric(item, rubric_id)
    references = [marked_question_of(rubric_id).model_answer, *(criterion.text for criterion in rubric)]
    reference_texts = [plain_text(text) for reference in references for text in reference.values()]
    learner = Learner([entry.answer.text for entry in entries], reference_texts)
    for index, guess in learner.guess(rubric, marks).items():
        yield _suggestion_row(entries[index], SuggestionSource.LEARNER, guess.criteria, guess.score)


@task("learn-marks", Lane.CHORES)
def learn_marks(job: Job) -> Save | None:
    """Group a question's similar answers, and suggest marks from those given so far."""
    from app.features.marking.learner import alike

    if (item := db.session.get(Item, int(job.subject))) is None:
        return None
    queue = Queue(item)
    entries = list(queue.entries.values())
    digests = _digests(queue)
    if queue.sorting and queue.sorting.answers_digest == digests["answers_digest"]:
        groups = queue.sorting.groups
    else:
        groups = [[entries[index].id for index in group] for group in alike([entry.answer.text for entry in entries])]
    by_criteria = group_by(entries, lambda entry: entry.criterion_ids)
    rows = [row for same in by_criteria.values() for row in _learner_suggestions(item, same)]

    def save() -> None:
        _store_suggestions(item, rows, Suggestion.source == SuggestionSource.LEARNER)
        sorting = digests | {"groups": groups}
        row = insert(Sorting).values(item_id=item.id, **sorting)
        db.session.execute(row.on_conflict_do_update(index_elements=["item_id"], set_=sorting))
        # A mark that came while this ran found the job already queued.
        db.session.expire_all()
        refresh_suggestions(Queue(item))

    return save


def not_yet_read(queue: Queue) -> list[QueueEntry]:
    """Return the unmarked answers that the language model has not been shown."""
    return [entry for entry in queue.waiting if SuggestionSource.LANGUAGE_MODEL not in entry.suggestions]


def without_suggestion(queue: Queue) -> Counter[str | None]:
    """Count the unmarked answers that the model refused, by reason. None counts the unusable replies."""
    read = (entry.suggestions.get(SuggestionSource.LANGUAGE_MODEL) for entry in queue.waiting)
    return Counter(suggestion.refusal for suggestion in read if suggestion and suggestion.score is None)


def _refuses_everything(queue: Queue) -> bool:
    suggestions = [entry.suggestions.get(SuggestionSource.LANGUAGE_MODEL) for entry in queue.entries.values()]
    refusals = [suggestion.refusal for suggestion in suggestions if suggestion]
    return len(refusals) >= REFUSALS_TO_STOP and all(refusals)


def start_reading(item: Item) -> None:
    """Queue the language model's job, which also retries the answers that got a refusal or an unusable reply."""
    read_next.enqueue(item.id)
    _store_suggestions(item, [], (Suggestion.source == SuggestionSource.LANGUAGE_MODEL) & Suggestion.score.is_(None))


def stop_reading(item: Item) -> None:
    db.session.execute(sa.delete(Job).filter_by(task=read_next.name, subject=str(item.id)))


@task("language-model", Lane.OUTBOUND, first_wait=timedelta(seconds=5), longest_wait=timedelta(hours=1))
def read_next(job: Job) -> Save | None:
    """Ask the language model about one answer, then queue again, so that other jobs do not wait for a whole class."""
    item = db.session.get(Item, int(job.subject))
    if item is None or not language_model.is_configured(current_settings()):
        return None
    queue = Queue(item)
    unread = not_yet_read(queue)
    if not unread:
        return None
    if _refuses_everything(queue) and (refusals := without_suggestion(queue)):
        raise TaskFailed(str(refusals.most_common(1)[0][0]), final=True)
    entry = unread[0]
    question = marked_question_of(entry.answer.snapshot_id)
    members = db.session.scalars(sa.select(User.name).join(Membership).filter_by(course_id=item.course_id))
    # A classmate called Platt must not take his namesake out of everyone's answers.
    subject = subject_words(entry.kind, entry.answer.snapshot_id)
    text = without_names(entry.answer.text, entry.authors[0], words_of(members) - subject, subject)
    db.session.commit()  # hold no connection while the model thinks
    quotations = refusal = None
    try:
        quotations = language_model.ask(current_settings(), question, entry.rubric, text)
    except language_model.Refused as refused:
        refusal = str(refused)
    met = [name for name in entry.criterion_ids if name in (quotations or {})]
    row = _suggestion_row(
        entry, SuggestionSource.LANGUAGE_MODEL, met, None if quotations is None else entry.score_for(met)
    )

    def save() -> None:
        earlier = (Suggestion.source == SuggestionSource.LANGUAGE_MODEL) & (Suggestion.answer_id == entry.id)
        _store_suggestions(item, [row | {"quotations": quotations or {}, "refusal": refusal}], earlier)
        if len(unread) > 1:
            read_next.enqueue(item.id)

    return save
