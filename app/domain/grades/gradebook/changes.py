"""Find which scores, totals and standings the open transaction would change."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import sqlalchemy as sa
from flask_babel import _

from app.core.database import db, separate_session, utcnow
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import student_user_ids
from app.domain.courses.members.models import Course
from app.domain.grades.formula.calculation import PassStatus
from app.domain.grades.formula.models import OutsideColumn
from app.domain.grades.gradebook.book import gradebook
from app.domain.grades.gradebook.grades import subject_of
from app.domain.grades.gradebook.transcript import Transcript

MAX_READS = 4


class ScoreChange(NamedTuple):
    """A change to one score. Scores are from 0 to 1, or None where there is none."""

    key: int  # in `Transcript.by_key`
    subject: Item | OutsideColumn
    before: float | None
    after: float | None
    was_shown: bool  # to the student


@dataclass(frozen=True)
class StudentChange:
    course_id: int
    student_id: int
    before: Transcript
    after: Transcript

    @cached_property
    def scores(self) -> list[ScoreChange]:
        return _score_changes(self.before, self.after)

    @property
    def standings(self) -> tuple[PassStatus | None, PassStatus | None]:
        return self.before.pass_status, self.after.pass_status

    @property
    def totals(self) -> tuple[float | None, float | None]:
        return self.before.total, self.after.total

    @property
    def total_difference(self) -> float:
        """The change in the total: 0 if either total is missing, or if the two are on different scales."""
        before, after = self.totals
        if before is None or after is None or self.before.scale != self.after.scale:
            return 0
        return after - before

    @property
    def changes_standing(self) -> bool:
        before, after = self.standings
        return before != after

    @property
    def overturns_standing(self) -> bool:
        """Whether a pass or a fail changes. Leaving the make-up status is expected, and does not count."""
        return self.changes_standing and self.standings[0] in (PassStatus.PASSED, PassStatus.FAILED)

    @property
    def may_affect_standing(self) -> bool:
        """For transcripts of a few items: whether a settled score changes or, if no score does, what is settled."""
        before = self.before.grades
        if self.scores:
            return any(before[score.key].is_settled for score in self.scores)
        return any(grade.is_settled != before[key].is_settled for key, grade in self.after.grades.items())


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 9)


def _score_changes(old: Transcript, new: Transcript) -> list[ScoreChange]:
    changes = []
    for key, grade in (old.by_key | new.by_key).items():
        before = _rounded(old.scores.get(key))
        after = _rounded(new.scores.get(key))
        if before != after:
            was_shown = before is not None and not old.by_key[key].is_hidden
            changes.append(ScoreChange(key, subject_of(grade), before, after, was_shown))
    return changes


def standing_name(standing: str | None) -> str:
    names = {"passed": _("Has passed"), "make-up": _("Make-up exam"), "failed": _("Did not pass")}
    return names[standing] if standing else _("Provisional")


def _differ(old: Transcript, new: Transcript) -> bool:
    if old.total != new.total or old.pass_status != new.pass_status:
        return True
    return old.scores != new.scores and bool(_score_changes(old, new))


def _read(
    source: sa.Engine | sa.Connection,
    course_id: int,
    students: Collection[int] | None,
    now: datetime,
    item_ids: Collection[int] = (),
) -> dict[int, Transcript]:
    with separate_session(source):
        course = db.session.get(Course, course_id)
        if course is None:
            return {}
        items = [db.session.get_one(Item, item_id) for item_id in item_ids] or None
        enrolled = set(db.session.scalars(student_user_ids(course_id, with_dropped=True)))
        return gradebook(course, items, among=enrolled if students is None else enrolled & set(students), now=now)


def compare_items(course_id: int, item_ids: Collection[int]) -> list[StudentChange]:
    """Return every student's transcript of these items alone, as committed and as this transaction sees it."""
    db.session.flush()
    now = utcnow()
    before = _read(db.engine, course_id, None, now, item_ids)
    after = _read(db.session.connection(), course_id, None, now, item_ids)
    return [StudentChange(course_id, student, before[student], after[student]) for student in before.keys() & after]


def uncommitted_changes(
    course_id: int, students: Collection[int] | None, merged_into: Mapping[int, int]
) -> Iterator[StudentChange]:
    """Compare the gradebook as it is committed with the gradebook as this transaction sees it.

    Only those who are students on both sides are compared: all of them, or those among `students`. An account in
    `merged_into` is compared with the one that absorbs it.
    """
    db.session.flush()
    now = utcnow()
    before = _read(db.engine, course_id, students, now)
    for reads_left in reversed(range(MAX_READS)):
        wanted = None if students is None else {merged_into.get(student, student) for student in students}
        after = _read(db.session.connection(), course_id, wanted, now)
        after |= {gone: after[kept] for gone, kept in merged_into.items() if kept in after}
        changed = [student for student in before.keys() & after.keys() if _differ(before[student], after[student])]
        if not changed:
            return
        # Work that someone else commits between the two reads is not this transaction's doing.
        again = _read(db.engine, course_id, changed, now)
        students = {student for student in again if reads_left and _differ(before[student], again[student])}
        for student in sorted(again.keys() - students):
            yield StudentChange(course_id, student, before[student], after[student])
        if not students:
            return
        before = again
