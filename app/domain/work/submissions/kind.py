"""The kind of item that is a coding exercise."""

import base64
import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from operator import attrgetter
from typing import Any

import sqlalchemy as sa
from flask import url_for
from flask_babel import ngettext

from app.core.database import db
from app.core.grouping import group_by
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.kinds import (
    ItemGroup,
    PartWeights,
    RecordExporter,
    Score,
    ScoredWork,
    StoredRow,
    WorkQuery,
    WorkRow,
    read_rows,
    register_kind,
)
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.work.answers.markable import MarkableKind, is_marked
from app.domain.work.answers.models import Answer, Mark
from app.domain.work.answers.rubric import rubric_score
from app.domain.work.attempts.teams import partners_of
from app.domain.work.submissions.marked_part import LAST_CHOSEN_FIRST
from app.domain.work.submissions.models import CodeSubmission, HandIn, Result, SentFile, Use
from app.domain.work.submissions.sharing import for_each_owner
from app.domain.work.submissions.submitting import submissions_of
from grading.lessons import Exercise
from grading.questions import Criterion
from grading.runner import NotebookView
from grading.text import Text


@dataclass(slots=True)
class SubmissionRow(WorkRow):
    set_aside: bool
    is_free: bool
    score: float | None  # None until it is graded
    # A submission has a row for each of its `HandIn`s. These are None where it has none.
    submission_id: int | None = None
    position: int | None = None
    handed_in_at: datetime | None = None
    criteria_json: str | None = None  # the ids of the criteria that are met; None until it is marked


def _with_marks(submissions: WorkQuery) -> WorkQuery:
    """Replace the last column, a submission's id, with the last four fields of `SubmissionRow`."""
    *fields, submission_id = submissions.selected_columns
    marking = (HandIn.submission_id, HandIn.position, Answer.received_at, sa.cast(Mark.criteria, sa.Text))
    is_theirs = (HandIn.submission_id == submission_id) & (HandIn.user_id == submissions.selected_columns.user_id)
    query = submissions.outerjoin(HandIn, is_theirs).outerjoin(Answer, Answer.id == HandIn.answer_id)
    return query.outerjoin(Mark, Mark.answer_id == HandIn.answer_id).with_only_columns(*fields, *marking)


@cache  # building it takes as long as reading one student's work
def _attempts_query(*, with_marks: bool) -> WorkQuery:
    fields = (CodeSubmission.received_at, CodeSubmission.set_aside, CodeSubmission.is_free, Result.score)
    query = sa.select(CodeSubmission.item_id, CodeSubmission.user_id, *fields).outerjoin(CodeSubmission.result)
    query = query.where(CodeSubmission.use == Use.ATTEMPT)
    query = _with_marks(for_each_owner(query.add_columns(CodeSubmission.id))) if with_marks else for_each_owner(query)
    return query.order_by(*query.selected_columns[:3])


def _lessons_marked_part(snapshot_id: str) -> dict[str, Any]:
    part = exercise_of(snapshot_id).marked_part
    return part.model_dump(mode="json") if part else {}


class ExerciseKind(MarkableKind):
    """Code that the student uploads, and that a worker grades by running the exercise's checks."""

    row_type = SubmissionRow
    score_reveals_key = False
    key_waits_for_lesson = True  # one exercise's solution solves much of the others
    regrade_page = "checks"
    needs_lesson_files = True
    marked_part_is_optional = True
    group = ItemGroup.CODE
    optional_rules = frozenset({"skip_search", "team_size"})
    default_attempts = 10
    icon = "code-slash"
    work_template = "submissions/work.html"
    marking_template = "submissions/marking.html"
    rubric_endpoint = "marked_parts.edit"

    def work_query(self) -> WorkQuery:
        return _attempts_query(with_marks=True)

    def read_work(self, items: Sequence[Item], user_ids: Collection[int] | None) -> Iterator[StoredRow]:
        """Look for marks only where there is a marked part, since that takes half as long again."""
        for with_marks, alike in group_by(items, is_marked).items():
            yield from read_rows(_attempts_query(with_marks=with_marks), alike, user_ids)

    def score(self, rules: RulesInEffect, rows: Sequence[SubmissionRow]) -> ScoredWork:
        submissions = {row.submission_id or -index: row for index, row in enumerate(rows)}.values()
        counted = [row for row in submissions if row.score or not row.is_free]
        used = sum(not (row.set_aside or row.is_free) for row in counted)
        scores = [Score(row.received_at, automatic=row.score) for row in counted]
        if self.part_weights(rules.item).marked and (versions := [row for row in rows if row.position]):
            scores = self._with_marked_part(rules.item, scores or [Score(rows[0].received_at, 0.0)], versions)
        return ScoredWork(scores, used, finished=used >= rules.attempts)

    def _with_marked_part(self, item: Item, verdicts: list[Score], versions: list[SubmissionRow]) -> list[Score]:
        """Pair each verdict with each mark, given or awaited, so that the best of each part counts."""
        rubric = self.rubric(item, item.snapshot_id)
        chosen = max(versions, key=attrgetter("position"))
        marks = [
            (rubric_score(rubric, json.loads(row.criteria_json)) if row.criteria_json else None, row.handed_in_at)
            for row in versions
            if row.criteria_json or row is chosen
        ]
        return [Score(verdict.received_at, verdict.automatic, *mark) for verdict in verdicts for mark in marks]

    def part_weights(self, item: Item) -> PartWeights:
        share = item.marked_part.get("share", 0)
        return PartWeights(automatic=1 - share, marked=share)

    def rubric(self, item: Item, rubric_id: str) -> list[Criterion]:
        return [Criterion(**criterion) for criterion in item.marked_part.get("rubric", ())]

    def task(self, snapshot_id: str) -> tuple[Text, ...]:
        exercise = exercise_of(snapshot_id)
        return exercise.statement, exercise.starter

    def marking_context(self, answer: Answer, hide_names: Callable[[str], str]) -> dict[str, Any]:
        version = db.session.scalars(sa.select(HandIn).filter_by(answer_id=answer.id).limit(1)).one()
        file, submission = version.file, version.submission
        notebook = file and NotebookView(hide_names).read(file.filename, file.content)
        return {"submission": submission, "source": hide_names(submission.source), "file": file, "notebook": notebook}

    def marking_query(self, item_ids: Collection[int]) -> WorkQuery:
        """Select each student's version to be marked, and those that have a mark, since the best of these counts."""
        place = sa.func.row_number().over(partition_by=(Answer.item_id, HandIn.user_id), order_by=LAST_CHOSEN_FIRST)
        query = sa.select(Answer.item_id, HandIn.user_id, HandIn.answer_id, place.label("place"), Mark.marked_at)
        versions = query.join_from(HandIn, Answer).outerjoin(Mark).where(Answer.item_id.in_(item_ids)).subquery().c
        return sa.select(*versions[:3]).where((versions.place == 1) | versions.marked_at.is_not(None))

    def on_added(self, item: Item) -> None:
        if item.marked_part is None:  # a copy comes with its original's
            item.marked_part = _lessons_marked_part(item.snapshot_id)

    def on_new_version(self, item: Item, earlier_snapshot: str) -> None:
        """Follow the lesson's marked part, until the course changes it or a student sends an attempt."""
        is_attempted = sa.exists().where(CodeSubmission.item_id == item.id, CodeSubmission.use == Use.ATTEMPT)
        if item.marked_part == _lessons_marked_part(earlier_snapshot) and not db.session.scalar(
            sa.select(is_attempted)
        ):
            item.marked_part = _lessons_marked_part(item.snapshot_id)

    def started_query(self) -> WorkQuery:
        query = sa.select(CodeSubmission.item_id, CodeSubmission.user_id)
        return for_each_owner(query.where(CodeSubmission.use != Use.PRACTICE))  # a pre-check is a start

    def partners(self, item: Item, user_id: int) -> Sequence[Membership]:
        return partners_of(item, user_id)

    def record_exporters(self) -> Mapping[str, RecordExporter]:
        return {
            Result.__tablename__: lambda result: result | {"report": json.loads(result["report"])},
            SentFile.__tablename__: lambda file: file | {"content": base64.b64encode(file["content"]).decode()},
        }

    def url(self, item: Item) -> str:
        return url_for("submissions.exercise", course_id=item.course_id, item_id=item.id)

    def count_label(self, count: int) -> str:
        return ngettext("%(num)s exercise", "%(num)s exercises", count)

    def work_context(self, rules: RulesInEffect, user_id: int) -> dict[str, Any]:
        submissions = submissions_of(rules.item, user_id)
        scores = {
            submission: rules.after_penalty(submission.result.score, submission.received_at)
            for submission in submissions
            if submission.result and submission.use == Use.ATTEMPT
        }
        return {
            "work": submissions,
            "student_id": user_id,
            "best": max(scores, key=lambda submission: scores[submission], default=None),
        }


register_kind(ExerciseKind(), Exercise.kind)
