"""Validate and store the answer to a question of any type, exactly once."""

import hmac
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import sqlalchemy as sa
from flask_babel import _

from app.core.database import db, insert, rows_changed
from app.core.installation import seeding_secret
from app.core.pages.languages import localised
from app.core.refusal import Refusal
from app.domain.content.snapshots import question_of
from app.domain.courses.items.models import Item
from app.domain.courses.rules.admission import no_attempts_left, require_accepting
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.work.answers.drafts import Drafts, stamps_seen_by
from app.domain.work.answers.models import Answer
from app.domain.work.answers.scoring import has_finished
from grading.questions import InvalidAnswer, Question, Response

# Built once: a full hall runs it a thousand times in a few seconds.
_ANSWERS = (
    sa.select(Answer).filter_by(item_id=sa.bindparam("item_id"), user_id=sa.bindparam("user_id")).order_by(Answer.id)
)


class Turn(NamedTuple):
    live_round: int  # 0 outside the lecture
    attempt: int


class AmbiguousAnswer(Refusal):
    """The answer can be read in two ways, so the student is asked which they meant."""


class DraftConflict(Refusal):
    """The Send is held until the student chooses among their drafts. The caller must commit, to keep them."""


def answers_to(item: Item, user_id: int) -> Sequence[Answer]:
    """Return the student's answers, oldest first."""
    return db.session.scalars(_ANSWERS, {"item_id": item.id, "user_id": user_id}).all()


def _has_random_variants(rules: RulesInEffect) -> bool:
    return rules.item.course.draw_blocks and not rules.live


def edition(rules: RulesInEffect) -> str:
    """Return a token that changes when the question does, to detect stale forms. The whole class shares it."""
    return rules.item.snapshot_id[:8] + ("d" if _has_random_variants(rules) else "")


def next_turn(rules: RulesInEffect, used: int) -> Turn:
    """Return the live round and the attempt that the next answer takes."""
    return Turn(rules.round, 1) if rules.in_rounds else Turn(0, used + 1)


def variant_for(question: Question, rules: RulesInEffect, user_id: int, attempt: int) -> Any:
    """Return the variant of the question that this student gets in this attempt. It is the same every time."""
    if not (_has_random_variants(rules) or question.is_personal):
        return question.draw(None)
    label = f"{question.kind} {rules.item.id} {user_id} {attempt}".encode()
    return question.draw(hmac.digest(seeding_secret(), label, "sha256"))


def read_response(question: Question, variant: Any, form: Mapping[str, str]) -> Response:
    try:
        return question.read(variant, form)
    except InvalidAnswer as unreadable:
        refusal = AmbiguousAnswer if unreadable.is_ambiguous else Refusal
        raise refusal(localised(unreadable.text)) from None


def take_answer(user_id: int, rules: RulesInEffect, turn: Turn, form: Mapping[str, str]) -> None:
    """Store the answer for the turn and the edition that its form was made for. The same form again changes nothing."""
    item = rules.item
    drafts = Drafts.lock(rules, user_id) if item.type.keeps_drafts else None
    earlier = answers_to(item, user_id)

    def response_to(snapshot_id: str) -> Response:
        question = question_of(snapshot_id)
        return read_response(question, variant_for(question, rules, user_id, turn.attempt), form)

    if taken := next((answer for answer in earlier if (answer.live_round, answer.attempt) == turn), None):
        with suppress(Refusal):
            if response_to(taken.snapshot_id) == taken.response:
                return
        raise Refusal(_("You had already answered this, perhaps in another tab. That answer stands."))

    # A held text arrived while the question was open, so closing it since then does not stop it.
    text = form.get("text", "")
    held_at = drafts.sent_at(text) if drafts else None
    if drafts and held_at and not (drafts.may_choose or drafts.is_last_sent(text)):
        raise Refusal(_("The key is out, so you can only send the version on which you pressed Send."))
    if not held_at or rules.dropped:
        require_accepting(rules)
    if has_finished(replace(rules, saw_key_at=None) if held_at else rules, earlier):
        raise no_attempts_left()
    _require_fresh_form(rules, turn, len(earlier), form)
    response = response_to(item.snapshot_id)
    if drafts:
        _settle_drafts(drafts, form)
    row = {
        "item_id": item.id,
        "user_id": user_id,
        "live_round": turn.live_round,
        "attempt": turn.attempt,
        "received_at": held_at or rules.now,
        "snapshot_id": item.snapshot_id,
        "rubric_id": item.snapshot_id,
        "response": response,
    }
    if not rows_changed(insert(Answer).on_conflict_do_nothing(), row):
        take_answer(user_id, rules, turn, form)  # the same turn was stored at the same moment: compare with it


def _require_fresh_form(rules: RulesInEffect, turn: Turn, used: int, form: Mapping[str, str]) -> None:
    """Refuse a form that was made for another turn or edition, or that does not say for which."""
    if turn != next_turn(rules, used):
        if rules.in_rounds or turn.live_round:
            raise Refusal(_("That round has ended, so what you sent was not counted."))
        raise Refusal(_("The page was out of date. Send your answer again; no attempt was used."))
    if form.get("edition") != edition(rules):
        raise Refusal(_("The question was changed while you had it open. Read it again; no attempt was used."))


def _settle_drafts(drafts: Drafts, form: Mapping[str, str]) -> None:
    """Let the text become the answer, unless there is a draft that its page has not seen."""
    sent = drafts.save(form)
    seen = stamps_seen_by(form)
    unseen = drafts.in_conflict_with(sent.text, seen)
    # What was typed after the question closed is not one of the choices.
    if unseen and drafts.rules.accepting:
        drafts.hold(sent, unseen)
        raise DraftConflict(_("You have another version of this answer. Choose which one to send."))
    drafts.mark_answered(sent, seen)
