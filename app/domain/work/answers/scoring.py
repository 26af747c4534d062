"""Which of a student's answers count, and whether they have another to give. No query is made here."""

from collections.abc import Sequence
from itertools import takewhile
from operator import attrgetter

from app.domain.content.snapshots import scored_question_of
from app.domain.courses.rules.in_effect import RulesInEffect
from app.domain.work.answers.models import Answer


def answer_score(rules: RulesInEffect, answer: Answer) -> float:
    """Score an answer by the key of the question as it was asked, with the course's corrections."""
    return scored_question_of(answer.snapshot_id).score(answer.response, rules.corrections)


def counted_answers(rules: RulesInEffect, answers: Sequence[Answer]) -> Sequence[Answer]:
    """Return the answers that may count, oldest first. The best of them is the score."""
    if rules.saw_key_at:
        answers = [answer for answer in answers if answer.received_at <= rules.saw_key_at]
    # Whoever has answered on their own may have seen the key, so their live votes from then on do not count.
    votes = [vote for vote in takewhile(attrgetter("live_round"), answers) if vote.live_round <= rules.counted_round]
    # Whoever misses the second round stands by their first vote.
    return votes[-1:] + [answer for answer in answers if not answer.live_round]


def next_vote_counts(rules: RulesInEffect, answers: Sequence[Answer]) -> bool:
    """Whether a live vote would be scored: not if the student has seen the key or answered outside the lecture."""
    return not rules.saw_key_at and all(answer.live_round for answer in answers)


def has_finished(rules: RulesInEffect, answers: Sequence[Answer]) -> bool:
    """Whether the student has no attempt left, or needs none."""
    if rules.in_rounds:
        return any(answer.live_round == rules.round for answer in answers)
    if len(answers) >= rules.attempts or rules.saw_key_at:
        return True
    # A right answer ends self-study. Before a deadline, that would tell the student their score.
    may_stop = rules.self_study and not rules.item.type.part_weights(rules.item).marked
    return may_stop and any(answer_score(rules, answer) == 1 for answer in counted_answers(rules, answers))
