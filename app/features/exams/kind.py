"""The kind of item that is an exam. Its questions are child items, each scored by its own kind."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from flask import url_for
from flask_babel import _, ngettext

from app.core.database import db
from app.core.grouping import group_by
from app.core.pages.responses import received_at
from app.domain.courses.items.kinds import (
    ItemGroup,
    ItemKind,
    RecordExporter,
    Score,
    ScoredWork,
    StoredRow,
    WorkQuery,
    WorkRow,
    register_kind,
)
from app.domain.courses.items.listing import items_of_kind, stored_adjustments, with_children_for_parents
from app.domain.courses.items.models import Adjustment, Item
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.admission import rules_for
from app.domain.courses.rules.grades import Grade, Status, grade_of
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.courses.rules.release import student_has_key
from app.domain.work.answers.models import Draft
from app.domain.work.attempts.models import AttemptMember
from app.domain.work.attempts.privacy import exported_attempt
from app.domain.work.submissions.kind import ExerciseKind
from app.features.exams.clock import is_running
from app.features.exams.models import ExamAttempt
from app.features.exams.queries import attempt_of

EXAM = "exam"  # as `Item.kind`
# The rules that staff can change. An exam has one attempt and no late work, and its key waits for a release.
SETTINGS = ("weight", "opens_at", "closes_at", "released_at", "minutes")


class QuestionWork(NamedTuple):
    item: Item
    adjustment: Adjustment | None
    rows: tuple[StoredRow, ...]

    def grade(self, exam: RulesInEffect, *, is_open: bool) -> Grade:
        row_type = self.item.type.row_type
        work = [row_type(received_at.replace(tzinfo=UTC), *rest) for _item, _user, received_at, *rest in self.rows]
        return grade_of(exam.for_child(self.item, self.adjustment, is_open=is_open), work)


@dataclass(slots=True)
class AttemptRow(WorkRow):
    ends_at: datetime
    handed_in_at: datetime | None
    has_uncollected_code: bool
    questions: tuple[QuestionWork, ...]


def has_uncollected_code() -> sa.ColumnElement[bool]:
    """Return the condition that an `AttemptMember` of an `ExamAttempt` has saved code that `tasks` has yet to send."""
    collected_at = sa.func.coalesce(ExamAttempt.code_collected_at, ExamAttempt.began_at)
    return sa.exists().where(
        Item.parent_id == ExamAttempt.item_id,
        Draft.item_id == Item.id,
        Draft.user_id == AttemptMember.user_id,
        Draft.saved_at > collected_at,
        ~Draft.after_key,
    )


def share_of_points(grades: Collection[Grade], *, with_full_marks: bool = False) -> float | None:
    """Return the share of the questions' points that was earned, or None while any is to be marked or graded."""
    earned = possible = 0.0
    for grade in grades:
        if grade.rules.item.withdrawn_at and grade.status is Status.MISSING:
            continue  # it could not be answered
        score = grade.score
        if grade.rules.weight and (grade.status is Status.PENDING or grade.may_rise):
            score = grade.with_full_mark if with_full_marks else None
            if score is None:
                return None
        if score is not None:  # an excused question is left out
            earned += grade.rules.weight * score
            possible += grade.rules.weight
    return earned / (possible or 1)


class ExamKind(ItemKind):
    """An exam, which is listed as a lesson of its own. Keys and rubrics are corrected on its questions."""

    row_type = AttemptRow
    group = ItemGroup.EXAMS
    optional_rules = frozenset({"minutes"})
    extras = ("extra_days", "extra_minutes")
    is_in_lesson = False
    has_children = True
    icon = "stopwatch"
    work_template = "exams/work.html"

    def work_query(self) -> WorkQuery:
        clock = (ExamAttempt.began_at, ExamAttempt.ends_at, ExamAttempt.handed_in_at)
        fields = (*clock, has_uncollected_code(), sa.cast(ExamAttempt.drawn, sa.Text))
        query = sa.select(ExamAttempt.item_id, AttemptMember.user_id, *fields).select_from(ExamAttempt)
        return query.join(ExamAttempt.members).order_by(ExamAttempt.item_id, AttemptMember.user_id, ExamAttempt.id)

    def read_work(self, items: Sequence[Item], user_ids: Collection[int] | None) -> Iterator[StoredRow]:
        """Yield each attempt with the work on the questions that were drawn for it."""
        if not (attempts := list(super().read_work(items, user_ids))):
            return
        children = {child.id: child for child in with_children_for_parents(items)}
        adjustments = stored_adjustments(list(children.values()), user_ids)
        work = defaultdict(list)
        for kind, of_kind in group_by(children.values(), lambda child: child.type).items():
            for row in kind.read_work(of_kind, user_ids):
                work[row[:2]].append(row)
        for exam_id, user_id, *fields, drawn in attempts:
            questions = tuple(
                QuestionWork(children[child_id], adjustments.get((child_id, user_id)), tuple(work[child_id, user_id]))
                for child_id in json.loads(drawn)
            )
            yield (exam_id, user_id, *fields, questions)

    def score(self, rules: RulesInEffect, rows: Sequence[AttemptRow]) -> ScoredWork:
        """Score the attempts that have ended, handed in or not."""
        scores = []
        children: dict[int, Grade] = {}
        is_open = False
        with_full_mark = None
        for row in rows:
            is_open = is_running(row, rules)
            grades = {work.item.id: work.grade(rules, is_open=is_open) for work in row.questions}
            children |= grades
            if not is_open:
                share = None if row.has_uncollected_code else share_of_points(grades.values())
                scores.append(Score(row.received_at, automatic=share))
                if share is None and not row.has_uncollected_code:
                    with_full_mark = share_of_points(grades.values(), with_full_marks=True)
        finished = bool(rows) and not is_open
        return ScoredWork(scores, len(scores), finished, with_full_mark=with_full_mark, children=children)

    def record_exporters(self) -> Mapping[str, RecordExporter]:
        return {ExamAttempt.__tablename__: exported_attempt}

    def applicable(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in settings.items() if name in SETTINGS}

    def open_children(self, rules: RulesInEffect, user_id: int) -> Collection[int]:
        attempt = attempt_of(rules.item.id, user_id)
        return attempt.drawn if attempt and is_running(attempt, rules) else ()

    def shows_child(self, child: Item, student: Membership) -> bool:
        """Whether the child is an exercise that the student drew, and they are sitting the exam or have its key."""
        exam = db.session.get_one(Item, child.parent_id)
        attempt = attempt_of(exam.id, student.user_id)
        if not (attempt and child.id in attempt.drawn and items_of_kind([child], ExerciseKind)):
            return False
        rules = replace(rules_for(student, exam), now=received_at())  # code that arrived in time may have waited
        return is_running(attempt, rules) or student_has_key(student, child)

    def url(self, item: Item) -> str:
        return url_for("exams.exam", course_id=item.course_id, item_id=item.id)

    def settings_url(self, item: Item) -> str:
        return url_for("exam_setup.exam", course_id=item.course_id, item_id=item.id)

    def count_label(self, count: int) -> str:
        return ngettext("%(num)s exam", "%(num)s exams", count)

    def work_context(self, rules: RulesInEffect, user_id: int) -> dict[str, Any]:
        return {"student_id": user_id}

    def attempts_rule(self, rules: RulesInEffect) -> str:
        return _("what is saved when time ends counts")


register_kind(ExamKind(), EXAM)
