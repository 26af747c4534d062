"""Put together what simulated students hand in."""

import random
import re
import tomllib
from collections.abc import Mapping, Sequence

from grading.lessons import Exercise, Lesson
from grading.questions import MarkedQuestion
from grading.text import pick, plain_text

OPENINGS = ("", "", "", "Acho que é assim. ", "Pelo que vimos na aula: ", "Não tenho certeza. ", "Em resumo: ")
MISTAKES_USED = 3  # of each exercise, since each must be graded before the demo starts


class SampleWork:
    """Work made of a lesson's own solutions, wrong solutions and model answers."""

    def __init__(self, lesson: Lesson, rng: random.Random) -> None:
        self.lesson = lesson
        self.rng = rng

    def drafts(self, exercise: Exercise) -> tuple[str, list[str]]:
        """Return a correct submission, and some that have one bug."""
        folder = self.lesson.folder / exercise.package
        solution = folder / "solution.py"
        right = self.rng.choice([solution, *sorted(folder.glob("solutions/*.py"))])
        mistakes = [folder / f"mistakes/{name}.py" for name in list(exercise.mistakes)[:MISTAKES_USED]]
        wrong = [f"{solution.read_text('utf-8')}\n\n{mistake.read_text('utf-8')}" for mistake in mistakes]
        return right.read_text("utf-8"), wrong

    def unique_example(self) -> str:
        """Return a unique function that no check runs, so that the submissions do not all look copied."""
        rows = [[round(self.rng.gauss(side, 1), 1) for _ in range(2)] for side in (2, 2, -2, -2)]
        return f"\n\ndef exemplo():\n    X = np.array({rows})\n    return X, np.array([1.0, 1.0, -1.0, -1.0])\n"

    def answer(self, pause_id: str, question: MarkedQuestion, met: Sequence[str]) -> str:
        """Return an answer that meets these criteria or, if there are none, states a misconception."""
        errors = [] if met else [plain_text(pick(self.rng.choice(question.misconceptions), "pt-BR"))]
        sentences = [self._sentences_for(pause_id, question, criterion) for criterion in met]
        return self.rng.choice(OPENINGS) + " ".join(sentences + errors)

    def _sentences_for(self, _pause_id: str, question: MarkedQuestion, criterion: str) -> str:
        """Return the criterion's share of the model answer, which follows the rubric's order."""
        sentences = re.split(r"(?<=\.)\s+", plain_text(pick(question.model_answer, "pt-BR")))
        place = [each.id for each in question.rubric].index(criterion)
        start, end = (round(len(sentences) * edge / len(question.rubric)) for edge in (place, place + 1))
        return " ".join(sentences[start:end])


class RecipeWork(SampleWork):
    """More varied work, made of the parts in a lesson's `demo.toml`."""

    def __init__(self, lesson: Lesson, rng: random.Random) -> None:
        super().__init__(lesson, rng)
        self.recipes = tomllib.loads((lesson.folder / "demo.toml").read_text(encoding="utf-8"))

    def drafts(self, exercise: Exercise) -> tuple[str, list[str]]:
        parts = [self.rng.choice(self.recipes["parts"][name]) for name in self.recipes["exercises"][exercise.id]]
        right = _joined(parts)
        return right, [right.replace(*slip) for part in parts for slip in part.get("slips", ())]

    def first_solution(self, exercise_id: str) -> str:
        """Return the solution that is made of each part's first version."""
        return _joined([self.recipes["parts"][name][0] for name in self.recipes["exercises"][exercise_id]])

    def _sentences_for(self, pause_id: str, _question: MarkedQuestion, criterion: str) -> str:
        return str(self.rng.choice(self.recipes["answers"][pause_id][criterion]))


def _joined(parts: Sequence[Mapping[str, str]]) -> str:
    return "\n\n\n".join(part["code"].strip() for part in parts) + "\n"


def sample_work(lesson: Lesson, rng: random.Random) -> SampleWork:
    return (RecipeWork if (lesson.folder / "demo.toml").is_file() else SampleWork)(lesson, rng)
