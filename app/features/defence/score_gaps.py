"""Find the students whose code passes but who scored low on its defence or on the related, closed pauses."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from app.core.database import db
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.listing import items_of_kind
from app.domain.courses.items.models import Item
from app.domain.courses.rules.grades import Grade, Status
from app.domain.grades.gradebook.transcript import Transcript
from app.domain.identity.models import User
from app.domain.work.answers.kind import QuestionKind
from app.domain.work.submissions.kind import ExerciseKind
from app.features.defence.kind import DefenceKind, defence_slug
from app.features.defence.queries import passing

LOW_SCORE = 0.5


@dataclass(frozen=True)
class Gap:
    """The low scores that go with one passing exercise. A score is None if it is not low."""

    exercise: Item
    defence: float | None
    missed_defence: bool
    pauses: float | None
    skipped_pauses: bool  # no answer at all

    @property
    def weight(self) -> float:
        """How much the gap matters: wrong answers weigh more than none, and the defence more than a pause."""
        weight = 0.0
        if self.defence is not None:
            weight += 1.5 if self.missed_defence else 3 - self.defence
        if self.pauses is not None:
            weight += 0.5 if self.skipped_pauses else 2 - self.pauses
        return weight


class StudentGaps(NamedTuple):
    student: User
    gaps: list[Gap]


def _related_pauses(exercise: Item, items: Sequence[Item]) -> list[Item]:
    """Return the questions of the pause that the exercise names, or else all of its lesson's."""
    named = exercise_of(exercise.snapshot_id).pause
    in_lesson = (item for item in items_of_kind(items, QuestionKind) if item.lesson_id == exercise.lesson_id)
    return [item for item in in_lesson if named in (None, item.slug) and not item.withdrawn_at]


def _mean_pause_score(grades: list[Grade]) -> float | None:
    """Return the mean score on the pauses that have closed, or None if there is none."""
    scores = [grade.score for grade in grades if grade.score is not None and not grade.rules.accepting]
    return fmean(scores) if scores else None


def _if_low(score: float | None) -> float | None:
    return score if score is not None and score < LOW_SCORE else None


def _gap(exercise: Item, defence: Grade | None, pauses: list[Grade]) -> Gap | None:
    defence_score = _if_low(defence.score) if defence else None
    pause_score = _if_low(_mean_pause_score(pauses))
    if defence_score is None and pause_score is None:
        return None
    is_missed = bool(defence and defence.status is Status.MISSING)
    return Gap(exercise, defence_score, is_missed, pause_score, not any(grade.used for grade in pauses))


def people_to_talk_to(items: Sequence[Item], rows: Sequence[tuple[User, Transcript]]) -> list[StudentGaps]:
    """Return the students who have gaps, with those gaps, the widest first."""
    exercises = items_of_kind(items, ExerciseKind)
    defence_ids = {(item.lesson_id, item.slug): item.id for item in items_of_kind(items, DefenceKind)}
    related = {exercise: _related_pauses(exercise, items) for exercise in exercises}
    passed = defaultdict(set)
    for item_id, author, _submission in db.session.execute(passing(exercises)):
        passed[author].add(item_id)
    found = []
    for student, transcript in rows:
        grades = transcript.grades
        solved = [exercise for exercise in exercises if exercise.id in passed[student.id]]
        related_ids = {item.id for exercise in solved for item in related[exercise]}
        # A block scores all or nothing, so one low pause is common: only a low overall mean counts.
        overall = _mean_pause_score([grades[item_id] for item_id in related_ids])
        gaps: list[Gap] = []
        for exercise in solved:
            defence = grades.get(defence_ids.get((exercise.lesson_id, defence_slug(exercise.slug)), 0))
            pauses = [grades[item.id] for item in related[exercise]] if (overall or 0) < LOW_SCORE else []
            if gap := _gap(exercise, defence, pauses):
                gaps.append(gap)
        if gaps:
            found.append(StudentGaps(student, sorted(gaps, key=lambda gap: -gap.weight)))
    return sorted(found, key=lambda row: (-row.gaps[0].weight, -len(row.gaps), row.student.name))
