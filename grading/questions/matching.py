"""The matching question: each of several texts gets one answer from a list."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self
from xml.etree.ElementTree import SubElement

from grading.questions.base import (
    Content,
    Corrections,
    InvalidAnswer,
    Part,
    PartVerdict,
    Response,
    ScoredQuestion,
    shuffled,
)
from grading.questions.moodle import MoodleWriter, add_text, add_values
from grading.questions.single_part import NO_KEY, AnswerShare
from grading.questions.tables import Explanation, Misconception, Prompt, RowTable, ScoredTable, Scoring, row_count
from grading.text import Text, plain_formulas
from grading.text.tables import PLAIN, TextField, labelled
from grading.text.translation import _, as_text

INCOMPLETE = as_text(_("Choose an answer for each one. No attempt was used."))


class PairTable(RowTable):
    text: Annotated[TextField, labelled(_("Text"))]
    match: Annotated[TextField, labelled(_("Goes with"), rows=PLAIN)]
    misconception: Misconception = {}


class MatchingTable(ScoredTable):
    prompt: Prompt
    pair: Annotated[tuple[PairTable, ...], row_count(2), labelled(_("Pair"))]
    distractors: Annotated[tuple[TextField, ...], labelled(_("Answer that fits nothing"), rows=PLAIN, rare=True)] = ()
    scoring: Scoring = "partial"
    explanation: Explanation = {}


class MatchingRow(Content):
    """A text to match, as it is stored. Its key is an index into the question's `matches`."""

    text: Text
    key: int
    misconception: Text = {}


class PairPart(Part):
    """A row of a matching question, with the answers that it is chosen from. Its key is an index into `matches`."""

    noun = as_text(_("Pair {id}"))

    matches: tuple[Text, ...]

    @property
    def choices(self) -> Sequence[Text]:
        return self.matches

    @cached_property
    def has_formulas(self) -> bool:
        """Whether any answer needs typesetting, which a drop-down list cannot do."""
        return any(plain_formulas(wording) != wording for match in self.matches for wording in match.values())

    def describe_key(self, key: int) -> str:
        return plain_formulas(next(iter(self.matches[key].values())))

    def parse_key(self, values: Sequence[str]) -> int:
        if not values or values[0] not in map(str, range(len(self.matches))):
            raise InvalidAnswer(NO_KEY)
        return int(values[0])


class MatchingQuestion(ScoredQuestion):
    """A response is {"order": […], "chosen": […]}: the pairs as shown, and each one's number in `matches`."""

    kind = "matching"
    name = as_text(_("matching"))
    title = as_text(_("Matching"))
    plural = as_text(_("Matching questions"))
    table = MatchingTable
    blank = {"pair": [{}] * 3}

    prompt: Text
    links: tuple[MatchingRow, ...]
    matches: tuple[Text, ...]  # shuffled, so that the order does not reveal the key
    scoring: Literal["all", "partial"] = "partial"
    explanation: Text = {}

    @classmethod
    def parse(cls, table: MatchingTable) -> Self:
        answers = [*(pair.match for pair in table.pair), *table.distractors]
        distinct = list({tuple(text.values()): text for text in answers}.values())
        matches = tuple(distinct[number] for number in shuffled(distinct, None))
        links = tuple(
            MatchingRow(text=pair.text, key=matches.index(pair.match), misconception=pair.misconception)
            for pair in table.pair
        )
        return cls(links=links, matches=matches, **table.model_dump(include={"id", "prompt", "scoring", "explanation"}))

    @cached_property
    def parts(self) -> Sequence[PairPart]:
        return [
            PairPart(id=str(number), matches=self.matches, **dict(link)) for number, link in enumerate(self.links, 1)
        ]

    def draw(self, seed: bytes | None) -> list[int]:
        return shuffled([link.text for link in self.links], seed) if seed else [*range(len(self.links))]

    def read(self, variant: Sequence[int], form: Mapping[str, str]) -> Response:
        numbers = {str(number): number for number in range(len(self.matches))}
        chosen = [numbers.get(form.get(f"m{place}", "")) for place in range(len(variant))]
        if None in chosen:
            raise InvalidAnswer(INCOMPLETE)
        return {"order": list(variant), "chosen": chosen}

    def simulate_form(self, variant: Sequence[int], is_right: Callable[[Part], bool]) -> dict[str, str]:
        pairs = (self.parts[number] for number in variant)
        choices = (pair.key if is_right(pair) else (pair.key + 1) % len(self.matches) for pair in pairs)
        return {f"m{place}": str(choice) for place, choice in enumerate(choices)}

    def judge(self, response: Response | None, corrections: Corrections) -> list[PartVerdict]:
        pairs = [self.parts[number] for number in response["order"]] if response else self.parts
        choices = response["chosen"] if response else [None] * len(pairs)
        return [
            PartVerdict(pair, pair.text, choice, pair.corrected_key(corrections))
            for pair, choice in zip(pairs, choices, strict=True)
        ]

    def score(self, response: Response, corrections: Corrections) -> float:
        rights = [verdict.right for verdict in self.judge(response, corrections)]
        return float(all(rights)) if self.scoring == "all" else sum(rights) / len(rights)

    def summarise(self, responses: Sequence[Response], corrections: Corrections) -> list[list[AnswerShare]]:
        """Return the two commonest answers to each pair."""
        votes: list[Counter[int]] = [Counter() for _pair in self.parts]
        for response in responses:
            for number, choice in zip(response["order"], response["chosen"], strict=True):
                votes[number][choice] += 1
        summary = []
        for pair, counts in zip(self.parts, votes, strict=True):
            key = pair.corrected_key(corrections)
            shares = [
                AnswerShare(self.matches[choice], count / len(responses), choice == key, is_typed=True)
                for choice, count in counts.most_common(2)
            ]
            summary.append(shares)
        return summary

    def export_response(self, response: Response, plain: Callable[[Text], str]) -> dict[str, Any]:
        verdicts = self.judge(response, {})
        pairs = [{"text": plain(verdict.text), "match": plain(self.matches[verdict.choice])} for verdict in verdicts]
        return {"question": plain(self.prompt), "pairs": pairs}

    def to_moodle(self, writer: MoodleWriter) -> None:
        texts = writer.html(self.prompt), writer.html(self.explanation)
        element = writer.question("matching", *texts, all_or_nothing=self.scoring == "all")
        add_values(element, shuffleanswers="true")
        if any(plain_formulas(writer.words(match)) != writer.words(match) for match in self.matches):
            writer.changes.append(_("The formulas in its answers became plain text."))
        unused = sorted(set(range(len(self.matches))) - {link.key for link in self.links})
        rows = [(writer.html(link.text), link.key) for link in self.links] + [("", number) for number in unused]
        for text, number in rows:
            pair = SubElement(element, "subquestion", format="html")
            SubElement(pair, "text").text = text
            add_text(pair, "answer", plain_formulas(writer.words(self.matches[number])))
