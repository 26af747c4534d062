"""Who got each part of a question right at their first try, and the misconceptions behind the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from app.core.database import db
from app.domain.content.snapshots import question_of, scored_question_of
from app.domain.courses.items.listing import items_of_kind
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Course
from app.domain.work.answers.kind import KeyedKind
from app.domain.work.answers.models import Answer
from grading.questions import Part, Response, ScoredQuestion
from grading.text import Text


@dataclass
class Tally:
    item: Item
    results: dict[int, bool] = field(default_factory=dict, kw_only=True)  # by student: were they right?

    @property
    def question(self) -> ScoredQuestion:
        return scored_question_of(self.item.snapshot_id)

    @property
    def right(self) -> int:
        return sum(self.results.values())

    @property
    def share(self) -> float:
        return self.right / len(self.results) if self.results else 0.0


@dataclass
class PartTally(Tally):
    """Who got one part of a question right, in whichever wording each student saw it."""

    part: Part
    # The misconceptions that wrong answers named for themselves, each with who showed it.
    named: dict[str, tuple[Text, set[int]]] = field(default_factory=dict)
    variant: str = ""

    @property
    def name(self) -> str:
        return f"{self.item.id}:{self.part.id}{self.variant}"

    @property
    def key(self) -> Any:
        return self.part.corrected_key(self.item.corrections)

    def by_misconception(self) -> Iterator["PartTally"]:
        """Yield a tally for each named misconception, and one for the wrong answers that name none."""
        explained: set[int] = set()
        for label, (title, students) in self.named.items():
            explained |= students
            results = {student: student not in students for student in self.results}
            part = self.part.model_copy(update={"misconception": title})
            yield PartTally(self.item, part, variant=f":{label}", results=results)
        yield replace(self, results={student: right or student in explained for student, right in self.results.items()})


@dataclass
class QuestionTally(Tally):
    by_id: dict[str, PartTally]
    responses: list[Response] = field(default_factory=list)  # to the question as it is now asked

    @property
    def summary(self) -> Any:
        return self.question.summarise(self.responses, self.item.corrections) if self.responses else None

    @property
    def parts(self) -> list[PartTally]:
        """The tallies of the parts that are not void."""
        return [tally for tally in self.by_id.values() if tally.results or tally.key is not None]


@dataclass
class Misconception:
    parts: list[PartTally]

    @property
    def name(self) -> str:
        return self.parts[0].name

    @property
    def title(self) -> Text:
        part = self.parts[0].part
        return part.misconception or part.text

    @cached_property
    def asked(self) -> int:
        return len({student for tally in self.parts for student in tally.results})

    @cached_property
    def missed(self) -> dict[int, list[PartTally]]:
        """The parts that each student got wrong, for those who got any wrong."""
        missed: dict[int, list[PartTally]] = {}
        for tally in self.parts:
            for student, right in tally.results.items():
                if not right:
                    missed.setdefault(student, []).append(tally)
        return missed


def tally_questions(course: Course, items: Sequence[Item], section_id: int | None = None) -> list[QuestionTally]:
    """Tally each student's first answer to each question. Later answers follow a discussion, or a score."""
    tallies = {
        item.id: QuestionTally(item, {part.id: PartTally(item, part) for part in question_of(item.snapshot_id).parts})
        for item in items_of_kind(items, KeyedKind)
    }
    firsts = sa.select(sa.func.min(Answer.id)).group_by(Answer.item_id, Answer.user_id)
    firsts = firsts.where(Answer.item_id.in_(tallies), Answer.user_id.in_(student_user_ids(course.id, section_id)))
    query = sa.select(Answer.item_id, Answer.user_id, Answer.snapshot_id, Answer.response)
    for item_id, student, snapshot_id, response in db.session.execute(query.where(Answer.id.in_(firsts))).all():
        tally = tallies[item_id]
        if snapshot_id == tally.item.snapshot_id:
            tally.responses.append(response)
        verdicts = scored_question_of(snapshot_id).judge(response, tally.item.corrections)
        judged = [verdict for verdict in verdicts if verdict.key is not None]
        if judged:
            tally.results[student] = all(verdict.right for verdict in judged)
        for verdict in judged:
            if verdict.part.id not in tally.by_id:  # the lesson has since dropped it
                tally.by_id[verdict.part.id] = PartTally(tally.item, verdict.part)
            part_tally = tally.by_id[verdict.part.id]
            part_tally.results[student] = verdict.right
            for title in (note.misconception for note in verdict.notes if note.misconception and not verdict.right):
                _title, students = part_tally.named.setdefault(next(iter(title.values())), (title, set()))
                students.add(student)
    return list(tallies.values())


def misconceptions(questions: Sequence[QuestionTally]) -> list[Misconception]:
    """Return the misconceptions that anyone showed, commonest first. A part that names none counts as its own."""
    groups: dict[tuple[str, str], list[PartTally]] = {}
    for question in questions:
        for tally in (tally for part in question.parts for tally in part.by_misconception()):
            label = next(iter(tally.part.misconception.values()), tally.name)
            groups.setdefault((question.item.lesson_id, label), []).append(tally)
    shown = [found for found in map(Misconception, groups.values()) if found.missed]
    return sorted(shown, key=lambda found: (-len(found.missed), found.asked))
