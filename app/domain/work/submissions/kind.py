"""The kind of item that is a coding exercise."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import sqlalchemy as sa
from flask import url_for
from flask_babel import ngettext

from app.domain.courses.items.kinds import (
    ItemGroup,
    ItemKind,
    RecordExporter,
    Score,
    ScoredWork,
    WorkQuery,
    WorkRow,
    register_kind,
)
from app.domain.courses.items.models import Item
from app.domain.courses.members.models import Membership
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.work.attempts.teams import partners_of
from app.domain.work.submissions.models import CodeSubmission, Result, Use
from app.domain.work.submissions.sharing import for_each_owner
from app.domain.work.submissions.submitting import submissions_of
from grading.lessons import Exercise


@dataclass(slots=True)
class SubmissionRow(WorkRow):
    set_aside: bool
    is_free: bool
    score: float | None  # None until it is graded


class ExerciseKind(ItemKind):
    """Code that the student uploads, and that a worker grades by running the exercise's checks."""

    row_type = SubmissionRow
    score_reveals_key = False
    key_waits_for_lesson = True  # one exercise's solution solves much of the others
    regrade_page = "checks"
    group = ItemGroup.CODE
    optional_rules = frozenset({"skip_search", "team_size"})
    default_attempts = 10
    icon = "code-slash"
    work_template = "submissions/work.html"

    @staticmethod
    @cache  # building it takes as long as reading one student's work
    def work_query() -> WorkQuery:
        fields = (CodeSubmission.received_at, CodeSubmission.set_aside, CodeSubmission.is_free, Result.score)
        query = sa.select(CodeSubmission.item_id, CodeSubmission.user_id, *fields).outerjoin(CodeSubmission.result)
        query = for_each_owner(query.where(CodeSubmission.use == Use.ATTEMPT))
        return query.order_by(*query.selected_columns[:3])

    def score(self, rules: RulesInEffect, rows: Sequence[SubmissionRow]) -> ScoredWork:
        counted = [row for row in rows if row.score or not row.is_free]
        used = sum(not (row.set_aside or row.is_free) for row in counted)
        scores = [Score(row.received_at, automatic=row.score) for row in counted]
        return ScoredWork(scores, used, finished=used >= rules.attempts)

    def started_query(self) -> WorkQuery:
        return for_each_owner(sa.select(CodeSubmission.item_id, CodeSubmission.user_id))  # a pre-check is a start

    def partners(self, item: Item, user_id: int) -> Sequence[Membership]:
        return partners_of(item, user_id)

    def record_exporters(self) -> Mapping[str, RecordExporter]:
        return {Result.__tablename__: lambda result: result | {"report": json.loads(result["report"])}}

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
        return {"work": submissions, "best": max(scores, key=lambda submission: scores[submission], default=None)}


register_kind(ExerciseKind(), Exercise.kind)
