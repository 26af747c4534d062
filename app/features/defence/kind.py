"""The kind of item that is a defence: questions on each student's own code for an exercise."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from flask import url_for
from flask_babel import _, ngettext

from app.core.pages.languages import plain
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
from app.domain.courses.items.listing import items_of_kind
from app.domain.courses.items.models import Item
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.work.attempts.models import AttemptMember, has_ended
from app.domain.work.attempts.privacy import exported_attempt
from app.domain.work.submissions.kind import ExerciseKind
from app.features.defence.models import QuestionSet, Sitting

DEFENCE = "defence"  # as `Item.kind`


def defence_slug(exercise_slug: str) -> str:
    """Return the slug of an exercise's defence. No pause has such a slug, so it is run live as a pause of its own."""
    return f"{exercise_slug}.{DEFENCE}"


def defended_slug(defence: Item) -> str:
    return defence.slug.removesuffix(defence_slug(""))


@dataclass(slots=True)
class SittingRow(WorkRow):
    asked: int
    correct: int
    is_required: bool
    began_at: datetime | None
    ends_at: datetime | None


def _exported_questions(record: dict[str, Any]) -> dict[str, Any]:
    """Return a set of questions without their keys."""
    questions = json.loads(record.pop("content"))["questions"]
    shown = [{name: question[name] for name in ("prompt", "lines", "options")} for question in questions]
    return record | {"questions": shown}


class DefenceKind(ItemKind):
    """A defence, which staff add to an exercise. It has no regrade: its keys come from running each student's code."""

    row_type = SittingRow
    group = ItemGroup.CODE
    optional_rules = frozenset({"live", "key_at_once", "minutes"})
    is_in_lesson = False
    runs_in_rounds = True
    projector_template = "defence/projector.html"
    live_template = "defence/live_page.html"
    icon = "chat-square-text"

    def work_query(self) -> WorkQuery:
        result = (Sitting.received_at, Sitting.asked, Sitting.correct, Sitting.is_required)
        query = sa.select(Sitting.item_id, AttemptMember.user_id, *result, Sitting.began_at, Sitting.ends_at)
        return (
            query.select_from(Sitting)
            .join(Sitting.members)
            .order_by(Sitting.item_id, AttemptMember.user_id, Sitting.id)
        )

    def score(self, rules: RulesInEffect, rows: Sequence[SittingRow]) -> ScoredWork:
        """Score the ended sittings, sent or not. Only a student whose questions were ready in time can miss it."""
        over = [row for row in rows if row.began_at and has_ended(rules, row.ends_at)]
        counted = [row for row in over if not rules.saw_key_at or row.received_at <= rules.saw_key_at]
        is_perfect = rules.self_study and any(row.correct == row.asked for row in counted)
        allowed = 1 if rules.live else rules.attempts
        with_questions = [row for row in rows if row.asked]
        return ScoredWork(
            scores=[Score(row.received_at, automatic=row.correct / row.asked) for row in counted],
            used=len(over),
            finished=len(over) >= allowed or is_perfect or bool(rules.saw_key_at),
            is_ready=bool(with_questions),
            is_required=any(row.is_required for row in with_questions),
            is_excused=bool(rows) and not with_questions,
        )

    def started_query(self) -> WorkQuery:
        query = sa.select(Sitting.item_id, AttemptMember.user_id).select_from(Sitting).join(Sitting.members)
        return query.where(Sitting.began_at.is_not(None))

    def finished_query(self, rules: RulesInEffect) -> WorkQuery:
        return self.started_query().where(Sitting.ends_at.is_not(None))

    def record_exporters(self) -> Mapping[str, RecordExporter]:
        return {QuestionSet.__tablename__: _exported_questions, Sitting.__tablename__: exported_attempt}

    def parent_among(self, item: Item, items: Sequence[Item]) -> Item | None:
        exercises = items_of_kind(items, ExerciseKind)
        return next((exercise for exercise in exercises if exercise.slug == defended_slug(item)), None)

    def live_notice(self, item: Item) -> str:
        return _("A defence of code is live now")

    def name(self, item: Item) -> str:
        return _("Defence: %(title)s", title=plain(item.title))

    def title(self, item: Item) -> str:
        return self.name(item)

    def url(self, item: Item) -> str:
        return url_for("defence.questions", course_id=item.course_id, item_id=item.id)

    def count_label(self, count: int) -> str:
        return ngettext("%(num)s defence", "%(num)s defences", count)

    def attempts_rule(self, rules: RulesInEffect) -> str:
        return _("Live: one attempt") if rules.in_rounds else super().attempts_rule(rules)


register_kind(DefenceKind(), DEFENCE)
