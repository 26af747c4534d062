"""Find the common mistakes in the class's submissions, and the students who are stuck."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa

from app.core.database import db
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.listing import items_of_kind
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Course
from app.domain.courses.rules.grades import Grade, Status
from app.domain.grades.gradebook.transcript import Transcript
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.submissions.models import CodeSubmission, Result, Use
from app.domain.work.submissions.sharing import for_each_owner
from grading.lessons import Mistake
from grading.reports import cause_title, symptom_title

# A student whose last tries, this many of them, have not beaten their earlier best is stuck.
TRIES_WITHOUT_PROGRESS = 2


class SubmissionOutcome(NamedTuple):
    id: int
    item_id: int
    user_id: int
    set_aside: bool
    score: float | None
    mistakes: list[str] | None
    snapshot_id: str | None
    symptom: str | None
    cause: str | None


@dataclass(frozen=True)
class MistakeOccurrence:
    """A student's latest submission to an exercise that showed a mistake."""

    item: Item
    submission_id: int
    mended: bool


@dataclass
class CommonMistake:
    name: str
    mistake: Mistake
    items: list[Item] = field(default_factory=list)
    slips: dict[int, list[MistakeOccurrence]] = field(default_factory=dict)  # by student
    is_symptom: bool = False  # what was measured, where no mistake was named and no cause proved
    tried: int = 0  # students with a verdict in any of these exercises

    @property
    def unmended(self) -> int:
        return sum(not all(slip.mended for slip in slips) for slips in self.slips.values())


@dataclass(frozen=True)
class StuckExercise:
    grade: Grade
    last_submission_id: int
    best_verdict: float


class ClassSubmissions:
    """The class's counted submissions to some exercises, by exercise and student."""

    def __init__(self, course: Course, items: Sequence[Item], section_id: int | None = None) -> None:
        exercises = items_of_kind(items, ExerciseKind)
        query = (
            sa.select(CodeSubmission.id, CodeSubmission.item_id, CodeSubmission.user_id, CodeSubmission.set_aside)
            .add_columns(Result.score, Result.mistakes, Result.snapshot_id, Result.symptom, Result.cause)
            .outerjoin(CodeSubmission.result)
            .where(CodeSubmission.item_id.in_([item.id for item in exercises]), CodeSubmission.use == Use.ATTEMPT)
            .where(~CodeSubmission.is_free | (Result.score > 0))
        )
        query = for_each_owner(query)
        query = query.where(query.selected_columns.user_id.in_(student_user_ids(course.id, section_id)))
        attempts = [SubmissionOutcome(*row) for row in db.session.execute(query.order_by(query.selected_columns.id))]
        self.exercises = {item.id: item for item in exercises}
        self.set_aside = list({attempt.id: attempt for attempt in attempts if attempt.set_aside}.values())
        self.graded: dict[int, dict[int, list[SubmissionOutcome]]] = {item.id: defaultdict(list) for item in exercises}
        for attempt in attempts:
            if attempt.score is not None:
                self.graded[attempt.item_id][attempt.user_id].append(attempt)

    def common_mistakes(self) -> list[CommonMistake]:
        """Return the mistakes, commonest first. Exercises of a lesson share a mistake with the same name and title."""
        found: dict[tuple[str, ...], CommonMistake] = {}
        for item in self.exercises.values():
            present = exercise_of(item.snapshot_id).mistakes
            for student, attempts in self.graded[item.id].items():
                solved = any(attempt.score == 1 for attempt in attempts)
                for name, last in _last_by_mistake(attempts).items():
                    is_symptom = name == last.symptom
                    version = exercise_of(str(last.snapshot_id))
                    mistake = present.get(name) or version.mistakes.get(name)
                    if is_symptom:
                        mistake = Mistake(title=symptom_title(version, *name.split(" ", 1)), advice={})
                    elif name == last.cause:
                        mistake = Mistake(title=cause_title(version, *name.split(" ", 1)), advice={})
                    if mistake is None:
                        continue
                    key = (item.lesson_id, name if mistake.advice else "", *mistake.title.values())
                    common = found.setdefault(key, CommonMistake(f"{item.id}:{name}", mistake, is_symptom=is_symptom))
                    if item not in common.items:
                        common.items.append(item)
                    # A later file that does not even run names no mistake, and has mended nothing.
                    mended = solved or (attempts[-1].id > last.id and (attempts[-1].score or 0) > (last.score or 0))
                    common.slips.setdefault(student, []).append(MistakeOccurrence(item, last.id, mended))
        for common in found.values():
            common.tried = len({student for item in common.items for student in self.graded[item.id]})
        return sorted(found.values(), key=lambda common: (-len(common.slips), -common.unmended, common.name))

    def stuck(self, book: Mapping[int, Transcript]) -> dict[int, list[StuckExercise]]:
        """Return, by student id, the unsolved exercises with no attempt left or no recent progress."""
        stuck = defaultdict(list)
        for item_id, by_student in self.graded.items():
            for student in by_student.keys() & book.keys():
                grade = book[student].grades[item_id]
                attempts = by_student[student]
                scores = [attempt.score or 0 for attempt in attempts]
                is_graded = grade.status is Status.GRADED and not grade.may_rise
                if max(scores) == 1 or grade.overridden or not (is_graded or grade.with_full_mark is not None):
                    continue
                tries_since_best = len(scores) - 1 - scores.index(max(scores))
                if grade.finished or tries_since_best >= TRIES_WITHOUT_PROGRESS:
                    stuck[student].append(StuckExercise(grade, attempts[-1].id, max(scores)))
        return dict(stuck)


def _last_by_mistake(attempts: Sequence[SubmissionOutcome]) -> dict[str, SubmissionOutcome]:
    """Return the last attempt that showed each mistake. One with none named counts by its cause, or its symptom."""
    return {
        name: attempt
        for attempt in attempts
        for name in attempt.mistakes or [attempt.cause or attempt.symptom or ""]
        if name
    }


def has_started(transcript: Transcript) -> bool:
    return any(grade.used or grade.status is Status.PENDING or grade.overridden for grade in transcript.grades.values())


def has_not_started(transcript: Transcript) -> bool:
    """Return whether nothing was handed in, although something is or was due."""
    is_expected = any(grade.status in (Status.OPEN, Status.MISSING) for grade in transcript.grades.values())
    return is_expected and not has_started(transcript)
