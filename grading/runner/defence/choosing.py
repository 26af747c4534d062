"""Choose the questions. The lesson's, on the method, fill half of the places, and the general kinds take turns.

One of those is kept if its lines have an effect, and its key holds on a second draw of cases.
"""

from contextlib import suppress
from functools import cache, partial
from itertools import islice

from grading.runner.defence import edits, inputs, shapes, values, verdicts
from grading.runner.defence.candidates import END_OF_TURN, CandidateQuestion, Search
from grading.runner.defence.context import DefenceContext
from grading.runner.defence.dead_code import has_effect
from grading.runner.defence.method import method_questions
from grading.runner.defence.models import model_questions
from grading.runner.judges.built_in.predicts.judge import PredictsJudge
from grading.runner.judges.experiments import OutOfBudget

WANTED_QUESTIONS = 4
MIN_QUESTIONS = 3
MAX_OF_A_KIND = 3
TURN_SECONDS = 1.2
USUAL_SECONDS = 4  # after this, MIN_QUESTIONS will do
BUDGET_SECONDS = 25
SEARCHES = (shapes.search, values.search, values.search_results, inputs.search, verdicts.search, edits.search)


def choose_questions(context: DefenceContext) -> list[CandidateQuestion]:
    """Return the chosen questions, in the order of their lines."""
    picker = _Picker(context)
    searches = [search(context) for search in SEARCHES]
    with suppress(OutOfBudget):
        on_method = method_questions(context, {PredictsJudge: model_questions})
        picker.chosen += islice(on_method, WANTED_QUESTIONS // 2)
        _ = context.outline, context.first, context.second  # computed now, so that no kind's turn pays for them
        while searches and not picker.is_complete:
            search = searches.pop(0)
            if picker.take_turn(search):
                searches.append(search)
        picker.add_overlapping()
        picker.chosen += islice(on_method, max(MIN_QUESTIONS - len(picker.chosen), 0))
    return sorted(picker.chosen, key=lambda candidate: candidate.question.lines)


class _Picker:
    def __init__(self, context: DefenceContext) -> None:
        self.chosen: list[CandidateQuestion] = []
        self._context = context
        self._has_effect = cache(partial(has_effect, context))
        self._overlapping: list[CandidateQuestion] = []  # about the same code as a chosen one

    @property
    def is_enough(self) -> bool:
        return len(self.chosen) >= MIN_QUESTIONS and len({candidate.question.kind for candidate in self.chosen}) > 1

    @property
    def is_complete(self) -> bool:
        return self.is_enough and (len(self.chosen) >= WANTED_QUESTIONS or self._context.spent > USUAL_SECONDS)

    def take_turn(self, search: Search) -> bool:
        """Add at most one question from the search. Return whether it should have another turn."""
        deadline = self._context.spent + TURN_SECONDS
        for found in search:
            if isinstance(found, CandidateQuestion):
                if any(found.nodes & other.nodes for other in self.chosen):
                    self._overlapping.append(found)
                elif self._add(found):
                    return len(self._of_same_kind(found)) < MAX_OF_A_KIND
            if found == END_OF_TURN or self._context.spent > deadline:
                return True
        return False

    def add_overlapping(self) -> None:
        """If there are too few, allow two questions on one expression: an "input" question gives no other away."""
        for candidate in self._overlapping:
            kinds = [other.question.kind for other in (candidate, *self.chosen) if candidate.nodes & other.nodes]
            if not self.is_enough and len(kinds) == 2 and kinds.count("input") == 1:
                self._add(candidate)

    def _add(self, candidate: CandidateQuestion) -> bool:
        """Add the question, unless another of its kind has the same answer, or it is unfit."""
        if any(other.answer == candidate.answer for other in self._of_same_kind(candidate)):
            return False
        if not all(map(self._has_effect, candidate.question.lines)):
            return False
        if candidate.holds and not candidate.holds(self._context.second):
            return False
        self.chosen.append(candidate)
        return True

    def _of_same_kind(self, candidate: CandidateQuestion) -> list[CandidateQuestion]:
        return [other for other in self.chosen if other.question.kind == candidate.question.kind]
