"""Short text: a word or a phrase, compared with those that the author accepts."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import StrictBool, field_validator

from grading.questions.base import (
    AnswerFeedback,
    Corrections,
    InvalidAnswer,
    Part,
    PartVerdict,
    Response,
    require_length,
)
from grading.questions.moodle import MoodleWriter, add_values
from grading.questions.short_matching import Matcher, MatcherV1, split_at_wildcards
from grading.questions.single_part import NO_KEY, OTHERS, AnswerShare, SinglePartQuestion, non_empty_lines
from grading.questions.tables import MAX_OPTIONS, Credit, Explanation, NoteTable, Prompt, ScoredTable, row_count
from grading.text import Text, plain_formulas
from grading.text.keyboard import visible_text
from grading.text.tables import PLAIN, TextField, labelled
from grading.text.translation import _, as_text

MAX_CHARACTERS = 200
STAR_HINT = _("A * stands for any text.")
MATCHER_VERSION = 2  # stored with each answer, so that a change in how texts are compared changes no old score


class ListedAnswerTable(NoteTable):
    text: Annotated[TextField, labelled(_("Answer"), STAR_HINT, rows=PLAIN)]
    key: Annotated[StrictBool, labelled(_("Right"))] = False
    credit: Credit = 0


class ShortTable(ScoredTable):
    prompt: Prompt
    option: Annotated[tuple[ListedAnswerTable, ...], row_count(1), labelled(_("Answer"))]
    explanation: Explanation = {}
    match_case: Annotated[StrictBool, labelled(_("Capital letters matter"), rare=True)] = False
    match_accents: Annotated[StrictBool, labelled(_("Accents matter"), rare=True)] = False

    @field_validator("option")
    @classmethod
    def _have_a_key(cls, options: tuple[ListedAnswerTable, ...]) -> tuple[ListedAnswerTable, ...]:
        if not any(option.key for option in options):
            raise ValueError(_("no answer is marked as right"))
        return options


class ListedAnswer(AnswerFeedback):
    text: Text  # an answer in any of the languages fits
    key: bool = False
    credit: float = 0


class ShortTextPart(Part):
    """The only part of a short-text question. Its key is the accepted answers, one on each line."""

    def parse_key(self, values: Sequence[str]) -> str:
        lines = non_empty_lines(values)
        if not lines:
            raise InvalidAnswer(NO_KEY)
        return "\n".join(line[:MAX_CHARACTERS] for line in lines[: 2 * MAX_OPTIONS])


class ShortText(SinglePartQuestion):
    """A response is {"typed": text, "matcher": the version of the comparison that judges it}."""

    kind = "short"
    name = as_text(_("short text"))
    title = as_text(_("Short text"))
    plural = as_text(_("Short-text questions"))
    table = ShortTable
    blank = {"option": [{"key": True}]}

    options: tuple[ListedAnswer, ...]
    match_case: bool = False
    match_accents: bool = False

    @classmethod
    def parse(cls, table: ShortTable) -> Self:
        options = tuple(ListedAnswer(**option.content_fields()) for option in table.option)
        return cls(options=options, **table.model_dump(exclude={"type", "practice", "option"}))

    @cached_property
    def part(self) -> ShortTextPart:
        accepted = dict.fromkeys(text for option in self.options if option.key for text in option.text.values())
        return ShortTextPart(id=self.anchor, text=self.prompt, key="\n".join(accepted), explanation=self.explanation)

    def read(self, variant: None, form: Mapping[str, str]) -> Response:
        typed = " ".join(visible_text(form.get("typed", "")).split())
        require_length(typed, MAX_CHARACTERS)
        return {"typed": typed, "matcher": MATCHER_VERSION}

    def simulate_form(self, variant: None, is_right: Callable[[Part], bool]) -> dict[str, str]:
        first_key = plain_formulas(self.part.key.partition("\n")[0])
        return {"typed": "*".join(split_at_wildcards(first_key)) if is_right(self.part) else "?"}

    def _corrected_options(self, key: str | None) -> Sequence[ListedAnswer]:
        """Return the listed answers under `key`: first those that staff added, and none that they removed."""
        if key is None or key == self.part.key:
            return self.options
        lines = key.split("\n")
        written = self.part.key.split("\n")
        options = [ListedAnswer(text={"": line}, key=True) for line in lines if line not in written]
        for option in self.options:
            kept = {tag: text for tag, text in option.text.items() if text in lines or not option.key}
            options.append(option.model_copy(update={"text": kept}))
        return options

    def _option_for(self, response: Response, key: str | None) -> ListedAnswer | None:
        """Return the first listed answer that fits. If both 1 and "1" are listed, prefer the one that was typed."""
        matcher_type = Matcher if "matcher" in response else MatcherV1
        matcher = matcher_type(self.match_case, self.match_accents)
        typed = response["typed"]
        listed = ((option, text) for option in self._corrected_options(key) for text in option.text.values())
        fitting = [(option, text) for option, text in listed if matcher.fits(typed, text)]
        if not fitting:
            return None
        first_option, first_text = fitting[0]
        if len(split_at_wildcards(first_text)) > 1:
            return first_option
        return next((option for option, text in fitting if matcher.is_same(typed, text)), first_option)

    def judge(self, response: Response | None, corrections: Corrections) -> list[PartVerdict]:
        key = self.part.corrected_key(corrections)
        if response is None:
            return [PartVerdict(self.part, self.prompt, None, key)]
        if (option := self._option_for(response, key)) is None:
            return [PartVerdict(self.part, self.prompt, response["typed"], key, credit=0)]
        return [
            PartVerdict(self.part, self.prompt, response["typed"], key, 1 if option.key else option.credit, [option])
        ]

    def summarise(self, responses: Sequence[Response], corrections: Corrections) -> list[AnswerShare]:
        """Count equal answers with equal scores together, under the first one's spelling."""
        matcher = Matcher(self.match_case, self.match_accents)
        spellings: dict[tuple[str, float], str] = {}
        answers = []
        for response in responses:
            group = matcher.folded(response["typed"]), self.score(response, corrections)
            answers.append((spellings.setdefault(group, response["typed"]), response))
        return self.commonest_answers(answers, corrections)

    def projector_summary(self, summary: Sequence[AnswerShare]) -> list[AnswerShare]:
        """Return the summary for a projector, where an answer that only one student typed counts among the others."""
        shown = [row for row in summary if row.is_typed and not row.is_unique]
        if len(shown) < len(summary):
            shown.append(AnswerShare(OTHERS, 1 - sum(row.share for row in shown)))
        return shown

    def export_response(self, response: Response, plain: Callable[[Text], str]) -> dict[str, Any]:
        return {"typed": response["typed"], "question": plain(self.prompt)}

    def to_moodle(self, writer: MoodleWriter) -> None:
        element = writer.question("shortanswer", writer.html(self.prompt), writer.html(self.explanation))
        writer.changes.append(_("Moodle takes only the exact spelling, with its accents, spaces and punctuation."))
        add_values(element, usecase=int(self.match_case))
        for option in self.options:
            answer = plain_formulas(writer.words(option.text))
            writer.answer(element, answer, option.key or option.credit, option.feedback, "moodle_auto_format")
