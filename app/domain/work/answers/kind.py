"""The two kinds of item that a pause asks: questions that have a key, and questions that staff mark."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from flask import url_for
from flask_babel import _, ngettext

from app.core.database import db
from app.core.pages.languages import localised, plain
from app.domain.content.revisions import revisions
from app.domain.content.snapshots import marked_question_of, question_of, scored_question_of
from app.domain.courses.items.kinds import (
    ItemGroup,
    ItemKind,
    PartWeights,
    RecordExporter,
    Score,
    ScoredWork,
    WorkQuery,
    WorkRow,
    register_kind,
)
from app.domain.courses.items.models import Item
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.work.answers.answering import answers_to
from app.domain.work.answers.markable import MarkableKind
from app.domain.work.answers.models import Answer, Mark
from app.domain.work.answers.rubric import course_rubric, rubric_score
from app.domain.work.answers.scoring import answer_score, counted_answers, has_finished
from grading.questions import QUESTION_TYPES, Criterion, MarkedQuestion, Question, ScoredQuestion
from grading.text import Text


@dataclass(slots=True)
class KeyedAnswerRow(WorkRow):
    live_round: int
    snapshot_id: str
    response_json: str

    @property
    def response(self) -> Any:
        return json.loads(self.response_json)


@dataclass(slots=True)
class MarkedAnswerRow(WorkRow):
    rubric_id: str
    criteria_json: str | None  # the ids of the criteria that are met; None until it is marked


def _exported_answer(answer: dict[str, Any]) -> dict[str, Any]:
    """Return the answer with its question's type and the wording that it answered, and no key."""
    question = question_of(answer["snapshot_id"])
    record = {name: value for name, value in answer.items() if name != "response"}
    if not isinstance(question, Question):  # an exercise's, which has its code and file beside it
        return record
    return record | {"kind": question.kind} | question.export_response(answer["response"], plain)


class QuestionKind(ItemKind):
    """What all the questions of a pause have in common."""

    group = ItemGroup.PAUSES
    optional_rules = frozenset({"live", "key_at_once"})
    icon = "question-circle"

    def record_exporters(self) -> Mapping[str, RecordExporter]:
        return {Answer.__tablename__: _exported_answer}

    def started_query(self) -> WorkQuery:
        return sa.select(Answer.item_id, Answer.user_id)

    def finished_query(self, rules: RulesInEffect) -> WorkQuery:
        return self.started_query().where(Answer.live_round == (rules.round if self.runs_in_rounds else 0))

    def name(self, item: Item) -> str:
        title = localised(item.question_type.name)
        if item.parent_id:
            return f"{self.short_name(item)}: {title}"
        if not item.question_number:
            return _("Pause %(number)s: %(title)s", number=item.number, title=title)
        if item.withdrawn_at:  # another may have its number now
            title = _("%(title)s, withdrawn", title=title)
        return _(
            "Pause %(number)s, question %(place)s: %(title)s",
            number=item.number,
            place=item.question_number,
            title=title,
        )

    def short_name(self, item: Item) -> str:
        if item.parent_id:
            return _("Question %(number)s", number=item.label)
        return _("Pause %(number)s", number=item.number)

    def url(self, item: Item) -> str:
        if item.parent:
            return item.parent.type.url(item.parent)
        return url_for(
            "pauses.pause", course_id=item.course_id, lesson_id=item.lesson_id, slug=item.slug, _anchor=item.anchor
        )

    def count_label(self, count: int) -> str:
        return ngettext("%(num)s question", "%(num)s questions", count)


class KeyedKind(QuestionKind):
    """A question that is scored at once, by its key."""

    row_type = KeyedAnswerRow
    regrade_page = "key"
    runs_in_rounds = True
    work_template = "answers/keyed_work.html"

    def work_query(self) -> WorkQuery:
        fields = (Answer.received_at, Answer.live_round, Answer.snapshot_id, sa.cast(Answer.response, sa.Text))
        return sa.select(Answer.item_id, Answer.user_id, *fields).order_by(Answer.item_id, Answer.user_id, Answer.id)

    def score(self, rules: RulesInEffect, rows: Sequence[Any]) -> ScoredWork:
        scores = [Score(row.received_at, automatic=answer_score(rules, row)) for row in counted_answers(rules, rows)]
        return ScoredWork(scores, used=len(rows), finished=has_finished(rules, rows))

    def on_new_version(self, item: Item, earlier_snapshot: str) -> None:
        """Keep a correction through an edit that changes neither meaning nor key, and flag other edits for review."""
        answered = set(db.session.scalars(sa.select(Answer.snapshot_id).filter_by(item_id=item.id).distinct()))
        if not (answered or item.corrections):
            return
        corrections = dict(item.corrections)
        for revision in revisions(question_of(earlier_snapshot), question_of(item.snapshot_id)):
            new = revision.new
            follows_key = item.follows_key.get(revision.name, revision.is_respelling)
            if new and follows_key and item.snapshot_id not in answered:
                corrections.pop(new.fingerprint, None)
                if (key := revision.latest_key(item.corrections)) != new.key:
                    corrections[new.fingerprint] = key
            new_key = new.corrected_key(corrections) if new else None
            if revision.key_for_old(new_key, corrections) != revision.old.corrected_key(corrections):
                item.needs_review = True
        item.corrections = corrections

    def work_context(self, rules: RulesInEffect, user_id: int) -> dict[str, Any]:
        answers = answers_to(rules.item, user_id)
        counted = counted_answers(rules, answers)
        work = [(answer, scored_question_of(answer.snapshot_id), answer in counted) for answer in reversed(answers)]
        return {"work": work}


class MarkedKind(QuestionKind, MarkableKind):
    """A question whose answer is a text, which staff mark by a rubric."""

    row_type = MarkedAnswerRow
    regrade_page = "rubric"
    work_template = "answers/marked_work.html"
    keeps_drafts = True
    rubric_endpoint = "rubrics.edit"

    def part_weights(self, item: Item) -> PartWeights:
        return PartWeights(marked=1)

    def rubric(self, item: Item, rubric_id: str) -> list[Criterion]:
        return marked_question_of(rubric_id).corrected_rubric(item.corrections)

    def task(self, snapshot_id: str) -> tuple[Text, ...]:
        question = marked_question_of(snapshot_id)
        return question.prompt, question.model_answer

    def marking_query(self, item_ids: Collection[int]) -> WorkQuery:
        later = sa.orm.aliased(Answer)
        is_replaced = sa.exists().where(
            later.item_id == Answer.item_id, later.user_id == Answer.user_id, later.attempt > Answer.attempt
        )
        query = sa.select(Answer.item_id, Answer.user_id, Answer.id.label("answer_id"))
        return query.where(Answer.item_id.in_(item_ids), ~is_replaced)

    def work_query(self) -> WorkQuery:
        fields = (Answer.received_at, Answer.rubric_id, sa.cast(Mark.criteria, sa.Text))
        by_index = (Answer.item_id, Answer.user_id, Answer.live_round, Answer.attempt)  # it spares a sort
        return sa.select(Answer.item_id, Answer.user_id, *fields).outerjoin(Mark).order_by(*by_index)

    def score(self, rules: RulesInEffect, rows: Sequence[Any]) -> ScoredWork:
        if self.gives_credit_for_answering(rules.item):
            scores = [Score(row.received_at, marked=1.0) for row in rows]
        else:
            scores = [Score(row.received_at, marked=self._mark(rules, row)) for row in rows[-1:]]
        return ScoredWork(scores, used=len(rows), finished=has_finished(rules, rows))

    def _mark(self, rules: RulesInEffect, row: MarkedAnswerRow) -> float | None:
        if row.criteria_json is None:
            return None
        rubric = marked_question_of(row.rubric_id).corrected_rubric(rules.corrections)
        return rubric_score(rubric, json.loads(row.criteria_json))

    def attempts_rule(self, rules: RulesInEffect) -> str:
        return _("the last one counts")

    def gives_credit_for_answering(self, item: Item) -> bool:
        return item.course.participation_credit and not item.parent_id

    def work_context(self, rules: RulesInEffect, user_id: int) -> dict[str, Any]:
        work = []
        for answer in reversed(answers_to(rules.item, user_id)):
            rubric = course_rubric(rules.item, answer.rubric_id)
            work.append((answer, question_of(answer.snapshot_id), rubric, db.session.get(Mark, answer.id)))
        return {"work": work}


def _type_names(base: type) -> list[str]:
    return [name for name, question_type in QUESTION_TYPES.items() if issubclass(question_type, base)]


register_kind(KeyedKind(), *_type_names(ScoredQuestion))
register_kind(MarkedKind(), *_type_names(MarkedQuestion))
