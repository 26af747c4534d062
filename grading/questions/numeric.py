"""The numeric question, whose values may be drawn for each student."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from xml.etree.ElementTree import SubElement

from grading.questions.base import AnswerFeedback, Corrections, InvalidAnswer, Part, PartVerdict, Response
from grading.questions.formulas import default_tolerance, evaluate, names_in
from grading.questions.moodle import MoodleWriter, add_values
from grading.questions.number_fields import as_formula, as_tolerance
from grading.questions.numeric_tables import NumericTable, ValueRange, draws
from grading.questions.single_part import NO_KEY, OTHERS, AnswerShare, SinglePartQuestion, non_empty_lines
from grading.questions.tables import MAX_OPTIONS
from grading.questions.typed_numbers import read_typed_number
from grading.text import Text, plain_formulas, tidy_text
from grading.text.markup import with_values
from grading.text.numbers import format_number
from grading.text.translation import _, as_text

Values = dict[str, str]  # the drawn values that one student is shown, by name

NO_NUMBER = as_text(_("Write one number, such as 0.5, 1/2 or √2. No attempt was used."))
# A stored 1.250 is a decimal. The form that corrects keys shows it with one more zero, and so does not ask about it.
AMBIGUOUS_DECIMAL = r"(?<![\w.])([1-9]\d{0,2}\.\d{3}0*)"
RIGHT = as_text(_("The right answer"))


class KnownValue(AnswerFeedback):
    """A value or formula that earns `credit` within a tolerance: a key, or a known mistake."""

    value: str
    tolerance: str
    credit: float = 0

    def allowance(self, target: float) -> float:
        """Return the tolerance around `target` as an absolute amount."""
        amount = float(self.tolerance.removesuffix("%"))
        return amount * abs(target) / 100 if self.tolerance.endswith("%") else amount

    def fits(self, number: float, values: Values) -> bool:
        if (target := evaluate(self.value, values)) is None:
            return False
        # The small extra margin keeps an answer exactly on the limit right despite floating-point error.
        return abs(number - target) <= self.allowance(target) + 1e-13 * max(abs(target), abs(number))

    def shown(self, values: Values) -> str | None:
        """Return the value as text, with enough digits to be well within its own tolerance."""
        if (target := evaluate(self.value, values)) is None:
            return None
        roundings = (float(format_number(target, digits)) for digits in range(6, 16))
        allowed = self.allowance(target) / 10 + 1e-13 * abs(target)
        return format_number(next((rounded for rounded in roundings if abs(rounded - target) <= allowed), target))


class NumericPart(Part):
    """The only part of a numeric question. Its key is one or more lines such as "2 / w ± 1%"."""

    names: tuple[str, ...]
    unit: str

    def accepted(self, key: str | None) -> list[KnownValue]:
        lines = (line.partition(" ± ") for line in (key or "").splitlines())
        return [KnownValue(value=value, tolerance=tolerance, credit=1) for value, _sign, tolerance in lines]

    @property
    def context(self) -> Text:
        return {"": " ".join((self.unit, *sorted(self.names))).strip()}

    def key_to_form(self, key: str) -> list[str]:
        return [re.sub(rf"{AMBIGUOUS_DECIMAL}(?![\w.])", r"\g<1>0", key)]

    def describe_key(self, key: str) -> str:
        return key

    def parse_key(self, values: Sequence[str]) -> str:
        lines = non_empty_lines(values)
        if not lines:
            raise InvalidAnswer(NO_KEY)
        original_lines = {self.key_to_form(line)[0]: line for line in self.key.split("\n")}
        return "\n".join(original_lines.get(line) or self._read_line(line) for line in lines[:MAX_OPTIONS])

    def _read_line(self, line: str) -> str:
        value, *after = re.split(r"±|\+/?-(?=[ \d.,%]*$)", line, maxsplit=1)
        try:
            formula = as_formula(value, self.unit)
            tolerance = as_tolerance("".join(after) or default_tolerance(formula))
        except ValueError as error:
            reasons = as_text(error.args[0])
            raise InvalidAnswer({tag: f"{text[0].upper()}{text[1:]}." for tag, text in reasons.items()}) from error
        if names_in(formula) - set(self.names) or (not names_in(formula) and evaluate(formula, {}) is None):
            raise InvalidAnswer(NO_KEY)
        formula = re.sub(rf"{AMBIGUOUS_DECIMAL}0(?![\w.])", r"\1", formula)
        return f"{formula} ± {tolerance}"


@dataclass(frozen=True)
class WorkedSolution:
    """The key and the explanation, for one student's values."""

    keys: list[tuple[str, str]]  # each with its tolerance
    explanation: Text


def _summary_title(verdict: PartVerdict) -> Text:
    if verdict.right:
        return RIGHT
    return next((note.misconception for note in verdict.notes if note.misconception), OTHERS)


class Numeric(SinglePartQuestion):
    """A response is {"typed": text, "number": its reading, "values": those drawn}."""

    kind = "numeric"
    name = as_text(_("numeric"))
    title = as_text(_("Numeric answer"))
    plural = as_text(_("Numeric questions"))
    table = NumericTable

    key: str
    tolerance: str
    unit: str = ""
    ranges: tuple[ValueRange, ...] = ()
    options: tuple[KnownValue, ...] = ()

    @classmethod
    def parse(cls, table: NumericTable) -> Self:
        tolerance = table.tolerance or default_tolerance(table.key)
        ranges = tuple(ValueRange(**row.content_fields()) for row in table.value)
        options = (row.content_fields() | {"tolerance": row.tolerance or tolerance} for row in table.option)
        fields = table.model_dump(include={"id", "prompt", "explanation", "key", "unit"})
        return cls(tolerance=tolerance, ranges=ranges, options=tuple(map(KnownValue.model_validate, options)), **fields)

    @cached_property
    def part(self) -> NumericPart:
        names = {drawn.name: drawn.name for drawn in self.ranges}
        text = with_values(self.prompt, names)
        explanation = with_values(self.explanation, names | {"key": "…"})
        key = f"{self.key} ± {self.tolerance}"
        return NumericPart(id=self.anchor, text=text, key=key, explanation=explanation, names=(*names,), unit=self.unit)

    @property
    def is_personal(self) -> bool:
        return bool(self.ranges)

    def draw(self, seed: bytes | None) -> Values:
        """Draw values for which the key exists, preferring those for which no known mistake gives the same number."""
        usable = []
        for values in draws(self.ranges, seed or b""):
            if (key := evaluate(self.key, values)) is not None:
                if not any(option.credit < 1 and option.fits(key, values) for option in self.options):
                    return values
                usable.append(values)
        return usable[0] if usable else self.draw(None)

    def prompt_with(self, values: Values) -> Text:
        """Return the prompt with one student's values filled in."""
        return with_values(self.prompt, values)

    def read(self, variant: Values, form: Mapping[str, str]) -> Response:
        """Read a typed answer. An expression counts only after its value has been shown and sent back as `read_as`."""
        typed = tidy_text(form.get("typed", ""))
        if (reading := read_typed_number(typed, self.unit)) is None:
            raise InvalidAnswer(NO_NUMBER)
        if reading.unit and self.unit:
            unit = plain_formulas(self.unit)
            message = _("Give the answer in %(unit)s. No attempt was used.", unit=unit)
            raise InvalidAnswer(as_text(message))
        number = form.get("read_as") if form.get("read_of", "").strip() == typed else None
        if len(reading.values) == 1 and re.fullmatch(r"[-−]?\d+([.,]\d+)?", typed):
            number = reading.values[0]
        if number in reading.values:
            return {"typed": typed, "number": number, "values": variant}
        if len(reading.values) > 1:
            message = _(
                "“%(typed)s” can be read in more than one way. Choose yours and send it again: no attempt was used.",
                typed=typed,
            )
        else:
            message = _("Check below how “%(typed)s” was read, and send it again. No attempt was used.", typed=typed)
        raise InvalidAnswer(as_text(message), is_ambiguous=True)

    def read_unconfirmed(self, variant: Values, form: Mapping[str, str]) -> Response:
        typed = tidy_text(form.get("typed", ""))
        reading = read_typed_number(typed, self.unit)
        if reading and len(reading.values) == 1:
            form = {"typed": typed, "read_of": typed, "read_as": reading.values[0]}
        return self.read(variant, form)

    def simulate_form(self, variant: Values, is_right: Callable[[Part], bool]) -> dict[str, str]:
        key = evaluate(self.key, variant) or 0.0
        number = format_number(key if is_right(self.part) else -key - 1000)
        return {"typed": number, "read_of": number, "read_as": number}

    def _first_match(self, response: Response, key: str | None) -> KnownValue | None:
        """Return the first key or known mistake that the response is within the tolerance of."""
        candidates = (*self.part.accepted(key), *self.options)
        return next((known for known in candidates if known.fits(float(response["number"]), response["values"])), None)

    def judge(self, response: Response | None, corrections: Corrections) -> list[PartVerdict]:
        key = self.part.corrected_key(corrections)
        values = response["values"] if response else self.draw(None)
        original_key = self.part.accepted(self.part.key)[0]
        placeholders = values | {"key": original_key.shown(values) or "…"}
        keys = [(number, known.tolerance) for known in self.part.accepted(key) if (number := known.shown(values))]
        worked = WorkedSolution(keys, with_values(self.explanation, placeholders))
        prompt = self.prompt_with(values)
        if response is None:
            return [PartVerdict(self.part, prompt, None, key, shown=worked)]
        match = self._first_match(response, key)
        if match is None:
            return [PartVerdict(self.part, prompt, response["number"], key, 0, [], worked)]
        note = AnswerFeedback(feedback=with_values(match.feedback, placeholders), misconception=match.misconception)
        return [PartVerdict(self.part, prompt, response["number"], key, match.credit, [note], worked)]

    def score(self, response: Response, corrections: Corrections) -> float:
        if (key := self.part.corrected_key(corrections)) is None:
            return 1.0
        match = self._first_match(response, key)
        return match.credit if match else 0.0

    def summarise(self, responses: Sequence[Response], corrections: Corrections) -> list[AnswerShare]:
        """Count the answers by number or, where each student has different values, by misconception."""
        if not self.is_personal:
            return self.commonest_answers(((response["number"], response) for response in responses), corrections)
        titles = (_summary_title(self.judge(response, corrections)[0]) for response in responses)
        counts = Counter(tuple(title.items()) for title in titles)
        return [
            AnswerShare(dict(title), count / len(responses), dict(title) == RIGHT)
            for title, count in counts.most_common()
        ]

    def export_response(self, response: Response, plain: Callable[[Text], str]) -> dict[str, Any]:
        return {
            "question": plain(self.prompt_with(response["values"])),
            "typed": response["typed"],
            "number": response["number"],
        }

    def to_moodle(self, writer: MoodleWriter) -> None:
        """Write the question with one draw of its values, and each tolerance as an absolute amount."""
        if self.ranges:
            writer.changes.append(_("Its drawn values are fixed, and the same for every student."))
        values = self.draw(None)
        (verdict,) = self.judge(None, {})
        element = writer.question("numerical", writer.html(verdict.text), writer.html(verdict.shown.explanation))
        for known in (*self.part.accepted(self.part.key), *self.options):
            if (target := evaluate(known.value, values)) is not None:
                feedback = with_values(known.feedback, values | {"key": verdict.shown.keys[0][0]})
                answer = writer.answer(element, format_number(target), known.credit, feedback, "moodle_auto_format")
                add_values(answer, tolerance=format_number(known.allowance(target)))
        if self.unit:
            add_values(SubElement(SubElement(element, "units"), "unit"), multiplier=1, unit_name=self.unit)
        add_values(element, unitgradingtype=0, unitpenalty=0, showunits=0 if self.unit else 3, unitsleft=0)
