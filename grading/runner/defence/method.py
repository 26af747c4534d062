"""Questions on the method that the code implements. A lesson writes them, from runs of that code on small cases."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from grading.reports.defence import DefenceQuestion
from grading.reports.report import Message
from grading.runner.defence.candidates import CandidateQuestion, pick_options
from grading.runner.defence.context import DefenceContext
from grading.runner.diagnosis.runs import Run
from grading.runner.judges.checks import Case, Check, Questioner, generate_cases
from grading.runner.judges.submission import Submission

CALL_SECONDS = 2.0
MAX_WRITES = 20_000


@dataclass(frozen=True)
class MethodQuestion:
    """A question that states all the numbers from which its key follows. Its texts are made by `message`."""

    kind: str
    prompt: Sequence[Message]
    key: Message
    wrong: Sequence[Message]  # the best first
    explanation: Sequence[Message]
    lines: Sequence[int] = ()


class Trials:
    """Runs of a submission that passed `check`."""

    def __init__(self, context: DefenceContext, check: Check[Any]) -> None:
        self._context = context
        self._check = check
        self.random: random.Random = context.random
        self.judge = check.owner
        self.cases: list[Case] = context.cases[check]
        self.small_cases: list[Case] = generate_cases(check.small, context.seed) if check.small else []

    def record(self, case: Case) -> Run:
        """Run the check on a case, and return its first call."""
        runner = self._context.start(CALL_SECONDS, watch="states", max_writes=MAX_WRITES)
        return Run.of(runner.judge(self._check, case))

    def submission(self, seconds: float = CALL_SECONDS) -> Submission:
        """Return the submission, for calls that are not recorded. It serves until the next run."""
        return self._context.start(seconds).submission


def method_questions(context: DefenceContext, by_judge: Mapping[type, Questioner]) -> Iterator[CandidateQuestion]:
    """Yield the questions that the lesson's checks or their built-in judges supply, in their order."""
    for check in context.cases:
        ask = check.questions or by_judge.get(type(check.owner))
        for asked in ask(Trials(context, check)) if ask else ():
            options = pick_options(context, asked.key, asked.wrong)
            spans = {spot.span for spot in context.outline.spots}
            around = [span for span in spans if any(span[0] <= line <= span[1] for line in asked.lines)]
            question = DefenceQuestion(
                kind=asked.kind,
                prompt=list(asked.prompt),
                lines=[line for line in asked.lines if any(first <= line <= last for first, last in around)],
                spans=sorted(around or spans),
                options=options,
                key=options.index(asked.key),
                explanation=list(asked.explanation),
            )
            yield CandidateQuestion(question, frozenset(), holds=None)
