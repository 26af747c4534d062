"""Candidate questions, and the helpers that every kind of question uses to make them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Final, Literal, TypeVar

from grading.reports import message
from grading.reports.defence import DefenceQuestion, render_sentence
from grading.reports.report import Message
from grading.runner.defence.context import Baseline, CallChain, DefenceContext
from grading.runner.defence.outline import QuotedCode, WatchedExpression

MAX_OPTIONS = 4
T = TypeVar("T")


@dataclass(frozen=True)
class CandidateQuestion:
    question: DefenceQuestion
    nodes: frozenset[int]  # that it is about; two questions on one node would give each other away
    # Whether the key holds on other cases. None if that cannot be measured, as when a run is too slow.
    # A question that states all its numbers needs no such test.
    holds: Callable[[Baseline], bool | None] | None

    @property
    def answer(self) -> Message:
        return self.question.options[self.question.key]


# A search yields None between experiments, so that it can be put aside for another.
Search = Iterator[CandidateQuestion | Literal["end-of-turn"] | None]
END_OF_TURN: Final = "end-of-turn"  # what follows is poorer, so the other kinds go first


def make_candidate(
    kind: str,
    quoted: Sequence[QuotedCode],
    prompt: Iterable[Message | None],
    options: list[Message],
    key: Message,
    explanation: list[Message],
    holds: Callable[[Baseline], bool | None],
) -> CandidateQuestion:
    question = DefenceQuestion(
        kind=kind,
        prompt=[sentence for sentence in prompt if sentence],
        lines=sorted({code.line for code in quoted}),
        spans=sorted({code.span for code in quoted}),
        options=options,
        key=options.index(key),
        explanation=explanation,
    )
    return CandidateQuestion(question, frozenset(node for code in quoted for node in (code.node, *code.parts)), holds)


def pick_options(context: DefenceContext, key: Message, wrong: Sequence[Message]) -> list[Message]:
    """Return the key and a few wrong options, preferring earlier ones, so that neither place nor length reveals it."""
    random = context.random
    distinct = [option for index, option in enumerate(wrong) if option not in (key, *wrong[:index])]
    count = min(len(distinct), MAX_OPTIONS - 1)
    should_be_longest = random.randrange(count + 1) == 0

    def length(option: Message) -> float:
        return len(render_sentence(option, context.exercise, "en")) + random.random()

    picks = [distinct[:count], *(random.sample(distinct[: count + more], count) for more in range(1, 12))]
    fitting = (pick for pick in picks if (max([key, *pick], key=length) == key) == should_be_longest)
    return random.sample([key, *next(fitting, picks[0])], count + 1)


def interleave_by_answer(context: DefenceContext, found: Iterable[tuple[Hashable, float, T]]) -> list[T]:
    """Order (answer, interest, item) entries so that the answers alternate, and return their items.

    The commonest answer is then no safer a guess. For each answer, the more interesting items tend to come first.
    """
    by_answer = defaultdict(list)
    for answer, _, item in sorted(found, key=lambda entry: -entry[1] - 2 * context.random.random()):
        by_answer[answer].append(item)
    groups = context.random.sample(list(by_answer.values()), len(by_answer))
    return [item for row in zip_longest(*groups) for item in row if item is not None]


def first_value_note(expression: WatchedExpression, runs: Iterable[CallChain]) -> Message | None:
    """Return the sentence that says the question is about the first value, if the expression has several."""
    is_repeated = any(run.seen[expression.node].count > 1 for run in runs if expression.node in run.seen)
    return message("defence-first-time") if is_repeated else None


def most_changed_entry(before: Sequence[float], after: Sequence[float]) -> dict[str, float]:
    """Return the entry that changed most, or else the largest, for an explanation to quote."""
    old, new = max(zip(before, after, strict=False), key=lambda pair: abs(pair[0] - pair[1]) + 1e-3 * abs(pair[0]))
    return {"before": round(float(old), 9), "after": round(float(new), 9)}
