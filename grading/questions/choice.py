"""The single-choice and multiple-answer questions."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, StrictBool, field_validator

from grading.questions.base import AnswerFeedback, Corrections, InvalidAnswer, Part, PartVerdict, Response, shuffled
from grading.questions.moodle import MoodleWriter, add_values
from grading.questions.number_fields import Number
from grading.questions.single_part import NO_KEY, AnswerShare, SinglePartQuestion
from grading.questions.tables import Credit, Explanation, NoteTable, Prompt, ScoredTable, Scoring, row_count
from grading.text import Text, plain_text
from grading.text.tables import TextField, labelled
from grading.text.translation import _, as_text

CHOOSE = as_text(_("Choose an option. No attempt was used."))


class OptionTable(NoteTable):
    text: Annotated[TextField, labelled(_("Option"))]
    key: Annotated[StrictBool, labelled(_("Right"))] = False
    credit: Credit = 0


class CheckboxOptionTable(OptionTable):
    credit: Annotated[
        Number, Field(ge=-1, le=1), labelled(_("Its own weight in a partial score, from −1 to 1"), rare=True)
    ] = None  # type: ignore[assignment]


class ChoiceTable(ScoredTable):
    prompt: Prompt
    option: Annotated[tuple[OptionTable, ...], row_count(2), labelled(_("Option"))]
    explanation: Explanation = {}
    shuffle: Annotated[StrictBool, labelled(_("Shuffle the options"), rare=True)] = True

    @field_validator("option")
    @classmethod
    def _have_a_key(cls, options: tuple[OptionTable, ...]) -> tuple[OptionTable, ...]:
        if not any(option.key for option in options):
            raise ValueError(_("no option is marked as right"))
        return options


class MultipleTable(ChoiceTable):
    option: Annotated[tuple[CheckboxOptionTable, ...], row_count(2), labelled(_("Option"))]
    scoring: Scoring = "all"


class Option(AnswerFeedback):
    text: Text
    key: bool = False
    credit: float | None = None


class OptionsPart(Part):
    """The only part of a choice question. Its key is the indexes of the right options, as in "0 2"."""

    options: tuple[Option, ...]

    @property
    def choices(self) -> Sequence[Text]:
        return [option.text for option in self.options]

    def key_to_form(self, key: str) -> list[str]:
        return key.split()

    def parse_key(self, values: Sequence[str]) -> str:
        key = " ".join(str(number) for number in range(len(self.options)) if str(number) in values)
        if not key:
            raise InvalidAnswer(NO_KEY)
        return key

    def describe_key(self, key: str) -> str:
        wordings = (next(iter(self.options[int(number)].text.values())) for number in key.split())
        return "; ".join(plain_text(wording, inline=True) for wording in wordings)

    def right_options(self, key: str | None) -> set[int]:
        """Return the indexes of the options that are right according to `key`."""
        return set(map(int, (key or "").split()))


class SingleChoice(SinglePartQuestion):
    """A response is {"order": […], "chosen": […]}, both as indexes into `options`. A variant is an order."""

    kind = "choice"
    name = as_text(_("single choice"))
    title = as_text(_("Single choice"))
    plural = as_text(_("Single-choice questions"))
    table: ClassVar[type[ChoiceTable]] = ChoiceTable
    blank = {"option": [{}] * 3}

    options: tuple[Option, ...]
    shuffle: bool = True

    @classmethod
    def parse(cls, table: ChoiceTable) -> Self:
        options = tuple(Option(**option.content_fields()) for option in table.option)
        return cls(options=options, **table.model_dump(exclude={"type", "practice", "option"}))

    @cached_property
    def part(self) -> OptionsPart:
        key = " ".join(str(number) for number, option in enumerate(self.options) if option.key)
        return OptionsPart(
            id=self.anchor, text=self.prompt, key=key, explanation=self.explanation, options=self.options
        )

    def draw(self, seed: bytes | None) -> list[int]:
        return shuffled([option.text for option in self.options], seed) if self.shuffle else [*range(len(self.options))]

    def _chosen_positions(self, form: Mapping[str, str]) -> list[int]:
        return [position for position in range(len(self.options)) if form.get("option") == str(position)]

    def read(self, variant: Sequence[int], form: Mapping[str, str]) -> Response:
        if not (positions := self._chosen_positions(form)):
            raise InvalidAnswer(CHOOSE)
        return {"order": list(variant), "chosen": sorted(variant[position] for position in positions)}

    def simulate_form(self, variant: Sequence[int], is_right: Callable[[Part], bool]) -> dict[str, str]:
        wanted = is_right(self.part)
        fitting = (position for position, number in enumerate(variant) if self.options[number].key == wanted)
        return {"option": str(next(fitting, 0))}

    def _credit(self, chosen: set[int], right: set[int]) -> float:
        (number,) = chosen
        if number in right:
            return 1.0
        option = self.options[number]
        return 0.0 if option.key else option.credit or 0.0  # a key that staff have withdrawn earns nothing

    def _wrongly_answered(self, chosen: set[int], right: set[int]) -> set[int]:
        return chosen - right

    def judge(self, response: Response | None, corrections: Corrections) -> list[PartVerdict]:
        key = self.part.corrected_key(corrections)
        if response is None:
            return [PartVerdict(self.part, self.prompt, None, key, shown=self.draw(None))]
        chosen = set(response["chosen"])
        right = self.part.right_options(key)
        notes = [self.options[number] for number in sorted(self._wrongly_answered(chosen, right))]
        credit = self._credit(chosen, right) if right else 1.0
        return [PartVerdict(self.part, self.prompt, response["chosen"], key, credit, notes, response["order"])]

    def summarise(self, responses: Sequence[Response], corrections: Corrections) -> list[AnswerShare]:
        counts = Counter(number for response in responses for number in response["chosen"])
        right = self.part.right_options(self.part.corrected_key(corrections))
        return [
            AnswerShare(self.options[number].text, counts[number] / len(responses), number in right)
            for number in self.draw(None)
        ]

    def export_response(self, response: Response, plain: Callable[[Text], str]) -> dict[str, Any]:
        chosen = [plain(self.options[number].text) for number in response["chosen"]]
        return {"question": plain(self.prompt), "chosen": chosen}

    def to_moodle(self, writer: MoodleWriter) -> None:
        credits = [1 if option.key else option.credit or 0 for option in self.options]
        self._write_multichoice(writer, credits, single="true")

    def _write_multichoice(
        self, writer: MoodleWriter, credits: Sequence[float], single: str, *, all_or_nothing: bool = False
    ) -> None:
        texts = writer.html(self.prompt), writer.html(self.explanation)
        element = writer.question("multichoice", *texts, all_or_nothing=all_or_nothing)
        add_values(element, single=single, shuffleanswers=str(self.shuffle).lower(), answernumbering="none")
        for option, credit in zip(self.options, credits, strict=True):
            writer.answer(element, writer.html(option.text), credit, option.feedback)


class MultipleAnswer(SingleChoice):
    kind = "multiple"
    name = as_text(_("multiple answer"))
    title = as_text(_("Multiple answer"))
    plural = as_text(_("Multiple-answer questions"))
    table = MultipleTable
    blank = {"option": [{}] * 4}

    scoring: Literal["all", "partial"] = "all"

    def _chosen_positions(self, form: Mapping[str, str]) -> list[int]:
        return [position for position in range(len(self.options)) if f"o{position}" in form]

    def simulate_form(self, variant: Sequence[int], is_right: Callable[[Part], bool]) -> dict[str, str]:
        wanted = is_right(self.part)
        ticked = [position for position, number in enumerate(variant) if self.options[number].key == wanted]
        return {f"o{position}": "y" for position in ticked or [0]}

    def _weights(self, right: set[int]) -> list[float]:
        """Return each option's weight in a partial score.

        The right options share 1 and the wrong ones −1, so ticking all earns nothing. An author's own weights
        override that until staff correct the key.
        """
        is_original_key = right == self.part.right_options(self.part.key)
        weights = []
        for number, option in enumerate(self.options):
            if is_original_key and option.credit is not None:
                weights.append(option.credit)
            else:
                weights.append(1 / len(right) if number in right else -1 / (len(self.options) - len(right)))
        return weights

    def _credit(self, chosen: set[int], right: set[int]) -> float:
        if self.scoring == "all" or chosen == right:
            return float(chosen == right)
        weights = self._weights(right)
        return min(max(round(sum(weights[number] for number in chosen), 5), 0.0), 1.0)

    def _wrongly_answered(self, chosen: set[int], right: set[int]) -> set[int]:
        return chosen ^ right

    def to_moodle(self, writer: MoodleWriter) -> None:
        right = self.part.right_options(self.part.key)
        if self.scoring == "all":
            credits = [1 / len(right) if option.key else -1 for option in self.options]
            self._write_multichoice(writer, writer.summing_to_one(credits), single="false", all_or_nothing=True)
        else:
            self._write_multichoice(writer, writer.summing_to_one(self._weights(right)), single="false")
