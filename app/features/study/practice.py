"""Choose and order the questions that a student may practise. Nothing here is stored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC
from enum import IntEnum
from operator import itemgetter

from flask import url_for

from app.core.grouping import group_by
from app.domain.content.snapshots import question_of
from app.domain.courses.items.listing import course_items, items_of_kind
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.grades import Grade
from app.domain.grades.gradebook.book import visible_transcript
from app.domain.work.answers.drafts import items_awaiting_choice
from app.domain.work.answers.kind import QuestionKind
from app.features.study.pages import pause_of
from grading.questions import Question


class Outcome(IntEnum):
    """How the student did on a question. Practice takes them in this order."""

    WRONG = 0
    WRONG_AT_FIRST = 1
    UNANSWERED = 2
    OTHER = 3  # right, not marked yet, or not graded at all


@dataclass(frozen=True)
class PracticeEntry:
    item: Item
    outcome: Outcome = Outcome.OTHER
    ungraded: Question | None = None  # a practice question of the item's pause, asked in the item's place

    @property
    def question(self) -> Question:
        return self.ungraded or question_of(self.item.snapshot_id)

    def url(self, lesson: str | None = None) -> str:
        """Return the entry's address, in the queue of one lesson or of all."""
        if self.ungraded is None:
            return url_for("practice.item", item_id=self.item.id, lesson=lesson)
        item, anchor = self.item, self.ungraded.anchor
        return url_for("practice.ungraded", lesson_id=item.lesson_id, slug=item.slug, anchor=anchor, lesson=lesson)


def released_grades(member: Membership) -> dict[int, Grade]:
    """Return the grades of the questions whose key this person may see, by item id. Staff may see all."""
    items = items_of_kind(course_items(member.course), QuestionKind)
    grades = visible_transcript(member.course, member.user_id, items).grades
    # A model answer must not help in deciding whether to send a held version.
    held = items_awaiting_choice(member.course_id, member.user_id)
    return {
        item.id: grades[item.id]
        for item in items
        if member.is_staff or (grades[item.id].key_is_visible and item not in held)
    }


def _outcomes(grades: Sequence[Grade], user_id: int) -> Iterator[tuple[int, Outcome]]:
    """Yield each item's id and outcome. It goes by the answers, since a grade may be late or set by staff."""
    for kind, of_kind in group_by(grades, lambda grade: grade.rules.item.type).items():
        rows = group_by(kind.read_work([grade.rules.item for grade in of_kind], [user_id]), itemgetter(0))
        for grade in of_kind:
            work = [kind.row_type(row[2].replace(tzinfo=UTC), *row[3:]) for row in rows[grade.rules.item.id]]
            scores = kind.score(grade.rules, work).scores
            totals = [score.automatic if score.marked is None else score.marked for score in scores]
            if any(total is not None and total < 1 for total in totals):
                outcome = Outcome.WRONG_AT_FIRST if 1 in totals else Outcome.WRONG
            else:
                outcome = Outcome.OTHER if work else Outcome.UNANSWERED
            yield grade.rules.item.id, outcome


def _is_still_asked(item: Item) -> bool:
    """Whether the question is in its lesson, and staff have not made all of it void."""
    keys = [part.corrected_key(item.corrections) for part in question_of(item.snapshot_id).parts]
    return not item.withdrawn_at and (not keys or any(key is not None for key in keys))


def practice_queue(member: Membership, released: Sequence[Grade]) -> list[PracticeEntry]:
    """Return the released questions and their pauses' ungraded ones: mistakes first, then in the course's order."""
    outcomes = {} if member.is_staff else dict(_outcomes(released, member.user_id))
    items = [grade.rules.item for grade in released if _is_still_asked(grade.rules.item)]
    entries = []
    for of_pause in group_by(items, lambda item: (item.lesson_id, item.slug)).values():
        entries += [PracticeEntry(item, outcomes.get(item.id, Outcome.OTHER)) for item in of_pause]
        if pause := pause_of(of_pause[0]):
            entries += [PracticeEntry(of_pause[0], ungraded=question) for question in pause.practice]
    return sorted(entries, key=lambda entry: entry.outcome)
