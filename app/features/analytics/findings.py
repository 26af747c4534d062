"""Everything that the dashboard's pages say about a class. Each part is worked out when it is first asked for."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from app.core.database import utcnow
from app.core.pages.languages import localised
from app.domain.courses.items.listing import items_of_kind
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import students_of
from app.domain.courses.members.models import Course
from app.domain.courses.rules.grades import Status
from app.domain.courses.rules.in_effect import is_past
from app.domain.grades.gradebook.book import gradebook
from app.domain.grades.gradebook.transcript import Transcript
from app.domain.identity.models import User
from app.domain.work.answers.kind import KeyedKind, MarkedKind
from app.domain.work.answers.markable import marked_items
from app.domain.work.submissions.kind import ExerciseKind
from app.features.analytics.analysis import AnalysedQuestion, analyse_questions
from app.features.analytics.attempts import ClassSubmissions, CommonMistake, StuckExercise, has_not_started, has_started
from app.features.analytics.distributions import Distribution, distribution_over
from app.features.analytics.tallies import Misconception, PartTally, QuestionTally, misconceptions, tally_questions


@dataclass
class Findings:
    course: Course
    items: list[Item]
    section_id: int | None = None

    @cached_property
    def students(self) -> list[User]:
        return students_of(self.course, self.section_id)

    @cached_property
    def book(self) -> dict[int, Transcript]:
        among = [student.id for student in self.students] if self.section_id else None
        return gradebook(self.course, self.items, among=among)

    @cached_property
    def rows(self) -> list[tuple[User, Transcript]]:
        return [(student, self.book[student.id]) for student in self.students if student.id in self.book]

    @cached_property
    def questions(self) -> list[QuestionTally]:
        return tally_questions(self.course, self.items, self.section_id)

    @cached_property
    def analysed(self) -> list[AnalysedQuestion]:
        return analyse_questions(self.questions)

    @cached_property
    def disputed(self) -> list[PartTally]:
        return [tally for question in self.analysed for tally, analysis in question.parts if analysis.disputed]

    @cached_property
    def misconceptions(self) -> list[Misconception]:
        return misconceptions(self.questions)

    @cached_property
    def attempts(self) -> ClassSubmissions:
        return ClassSubmissions(self.course, self.items, self.section_id)

    @cached_property
    def mistakes(self) -> list[CommonMistake]:
        return self.attempts.common_mistakes()

    @cached_property
    def stuck(self) -> list[tuple[User, list[StuckExercise]]]:
        """The stuck students with their exercises, those who have used most attempts first."""
        stuck = self.attempts.stuck(self.book)
        found = [(student, stuck[student.id]) for student in self.students if student.id in stuck]
        return sorted(found, key=lambda pair: -sum(exercise.grade.used for exercise in pair[1]))

    @cached_property
    def not_started(self) -> list[User]:
        return [student for student, transcript in self.rows if has_not_started(transcript)]

    @cached_property
    def started(self) -> int:
        return sum(has_started(transcript) for _student, transcript in self.rows)

    @cached_property
    def first_deadline(self) -> datetime | None:
        return min(filter(None, (item.rules.closes_at for item in self.items)), default=None)

    @property
    def is_overdue(self) -> bool:
        return is_past(utcnow(), self.first_deadline)

    @cached_property
    def to_mark(self) -> int:
        marked = marked_items(self.items)
        grades = (transcript.grades[item.id] for _student, transcript in self.rows for item in marked)
        return sum(grade.with_full_mark is not None and grade.status is Status.PENDING for grade in grades)

    @cached_property
    def totals(self) -> Distribution:
        return Distribution.of((transcript.total for transcript in self.book.values()), self.course.scale)

    @property
    def scores_by_type(self) -> list[tuple[str, Distribution]]:
        """A label and a distribution for each type of keyed question, then of marked question, then for code."""
        groups = defaultdict(list)
        for item in items_of_kind(self.items, KeyedKind) + items_of_kind(self.items, MarkedKind):
            groups[localised(item.question_type.plural)].append(item)
        for item in items_of_kind(self.items, ExerciseKind):
            groups[item.type.group.label].append(item)
        return [(label, distribution_over(items, self.book, self.course.scale)) for label, items in groups.items()]

    def scores_of_item(self, item: Item) -> Distribution:
        return Distribution.of((transcript.points(item.id) for transcript in self.book.values()), self.course.scale)
