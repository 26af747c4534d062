"""The TOML tables of a numeric question, and the drawing of its values."""

import keyword
import random
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from grading.questions.base import Content
from grading.questions.formulas import FUNCTIONS, evaluate, names_in
from grading.questions.number_fields import Formula, Number, Tolerance, as_number
from grading.questions.tables import Credit, Explanation, NoteTable, Prompt, RowTable, ScoredTable, row_count
from grading.text import Text
from grading.text.markup import PLACEHOLDER
from grading.text.numbers import format_number
from grading.text.tables import duplicates, labelled
from grading.text.translation import _

MAX_VALUES = 20
MAX_DRAWS = 60
MAX_LIST_CHARACTERS = 3000
KEY_HINT = _("A number, or a formula in the drawn values, such as sqrt(a^2 + b^2).")
TOLERANCE_HINT = _("Such as 0.01 or 2%. Left empty it is 0, or 1% for a formula.")
NAME_HINT = _("Write [[name]] in the question to show its value.")
AMONG_HINT = _("Such as 2; 5; 9. Where several values have a list, all are taken from the same position.")


def _as_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z]\w{0,19}", name, re.ASCII) or keyword.iskeyword(name) or name in (*FUNCTIONS, "key"):
        raise ValueError(_("must be a plain name, such as a or x1"))
    return name


Bound = Annotated[Number, Field(ge=-1e12, le=1e12)]


def _as_listed_values(written: str) -> str:
    """Return numbers with semicolons between them as they are stored."""
    numbers = [as_number(piece.strip()) for piece in written.split(";") if piece.strip()]
    return "; ".join(map(format_number, numbers))


class ValueTable(RowTable):
    name: Annotated[str, AfterValidator(_as_name), labelled(_("Name"), NAME_HINT)]
    min: Annotated[Bound, labelled(_("From"))] = None  # type: ignore[assignment]
    max: Annotated[Bound, labelled(_("To"))] = None  # type: ignore[assignment]
    step: Annotated[Number, Field(ge=1e-12, le=1e12), labelled(_("In steps of"))] = 1
    among: Annotated[
        str,
        Field(max_length=MAX_LIST_CHARACTERS),
        AfterValidator(_as_listed_values),
        labelled(_("Listed values, in place of a range"), AMONG_HINT, rare=True),
    ] = ""

    @model_validator(mode="after")
    def _is_a_range_or_a_list(self) -> Self:
        bounds = len({"min", "max"} & self.model_fields_set)
        if bounds != (0 if self.among else 2):
            raise ValueError(_("needs either a start and an end, or listed values"))
        if bounds and self.min > self.max:
            raise ValueError(_("its start is above its end"))
        return self


class KnownValueTable(NoteTable):
    value: Annotated[Formula, labelled(_("Value or formula"))]
    tolerance: Annotated[Tolerance, labelled(_("Its own tolerance"), rare=True)] = ""
    credit: Credit = 0


class ValueRange(Content):
    """What a value is drawn from: the listed values if there are any, and else the range."""

    name: str
    min: float | None = None
    max: float | None = None
    step: float = 1
    among: str = ""


def draws(ranges: Sequence[ValueRange | ValueTable], seed: bytes) -> Iterator[dict[str, str]]:
    """Yield candidate sets of values, by name. The same seed gives the same sets."""
    generator = random.Random(seed)

    def draw(bounds: ValueRange | ValueTable) -> str:
        minimum, maximum, step = (Decimal(repr(number)) for number in (bounds.min, bounds.max, bounds.step))
        count = int((maximum - minimum) / step) + 1
        return format_number(minimum + step * int(generator.random() * count))

    lists = {drawn.name: drawn.among.split("; ") for drawn in ranges if drawn.among}
    listed_sets = [dict(zip(lists, values, strict=True)) for values in zip(*lists.values(), strict=True)]
    for _attempt in range(MAX_DRAWS if ranges else 1):
        listed = listed_sets[int(generator.random() * len(listed_sets))] if listed_sets else {}
        yield {drawn.name: listed.get(drawn.name) or draw(drawn) for drawn in ranges}


def _require_known(names: set[str], info: ValidationInfo) -> None:
    if "value" not in info.data:  # the drawn values are invalid themselves
        return
    if unknown := sorted(names - {drawn.name for drawn in info.data["value"]}):
        raise ValueError(_("there is no drawn value called %(unknown)s", unknown=unknown[0]))


def _without_percent_sign(row: Any) -> Any:
    if isinstance(row, dict) and isinstance(row.get("value"), str):
        return row | {"value": row["value"].rstrip("% ")}
    return row


class NumericTable(ScoredTable):
    # A field is checked against those above it. `order` says how the editor shows them.
    order = ("prompt", "value", "key", "tolerance", "unit", "option", "explanation")

    value: Annotated[tuple[ValueTable, ...], row_count(0, MAX_VALUES), labelled(_("Drawn value"))] = ()
    unit: Annotated[str, Field(max_length=30), labelled(_("Unit"), rare=True)] = ""
    prompt: Prompt
    key: Annotated[Formula, labelled(_("Right answer"), KEY_HINT)]
    tolerance: Annotated[Tolerance, labelled(_("Tolerance"), TOLERANCE_HINT)] = ""
    option: Annotated[tuple[KnownValueTable, ...], row_count(0), labelled(_("Known wrong value"), rare=True)] = ()
    explanation: Explanation = {}

    @field_validator("option", mode="before")
    @classmethod
    def _strip_percent_signs(cls, options: Any, info: ValidationInfo) -> Any:
        """In a question whose unit is %, a known value of "30%" is 30, as the key would be."""
        if info.data.get("unit") != "%" or not isinstance(options, list):
            return options
        return [_without_percent_sign(row) for row in options]

    @field_validator("value")
    @classmethod
    def _fit_together(cls, values: tuple[ValueTable, ...]) -> tuple[ValueTable, ...]:
        for name in duplicates(drawn.name for drawn in values):
            raise ValueError(_("two are called %(name)s", name=name))
        if len({drawn.among.count(";") for drawn in values if drawn.among}) > 1:
            raise ValueError(_("their lists of values must be equally long"))
        return values

    @field_validator("prompt")
    @classmethod
    def _shows_what_is_drawn(cls, prompt: Text, info: ValidationInfo) -> Text:
        for wording in prompt.values():
            shown = {name for name in PLACEHOLDER.findall(wording) if not name[0].isdigit()}
            _require_known(shown, info)
            for name in [drawn.name for drawn in info.data.get("value", ())]:
                if name not in shown:
                    raise ValueError(_("never shows the drawn value: write [[%(name)s]]", name=name))
        return prompt

    @field_validator("key")
    @classmethod
    def _has_a_value(cls, key: str, info: ValidationInfo) -> str:
        _require_known(names_in(key), info)
        if "value" in info.data and all(evaluate(key, values) is None for values in draws(info.data["value"], b"")):
            raise ValueError(_("has no value: is it dividing by zero?"))
        return key

    @field_validator("option")
    @classmethod
    def _use_known_names(
        cls, options: tuple[KnownValueTable, ...], info: ValidationInfo
    ) -> tuple[KnownValueTable, ...]:
        _require_known({name for option in options for name in names_in(option.value)}, info)
        return options
