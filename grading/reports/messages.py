"""Render a stored message in a reader's language."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from grading.reports.report import Message, Value
from grading.text import Text, pick, with_decimal_mark

PLACEHOLDER = re.compile(r"\{(\w+)\}")
MAX_PERCENT = 1000  # a larger percentage tells a reader nothing more
# A comma between two numbers, of which at least one is a value.
_COMMA_BETWEEN_NUMBERS = re.compile(r"(?<=\}), (?=[{\d])|(?<=\d), (?=\{)")


def render_message(message: Message, language: str, templates: Mapping[str, Text] | None = None) -> str:
    """Return the message's text, from the exercise's `templates` or else the built-in ones. With neither, its id."""
    template = (templates or {}).get(message.id) or built_in_templates().get(message.id)
    if template is None:
        return message.id.rpartition(":")[2]
    text = pick(template, language)
    if any(isinstance(value, float) for value in message.values.values()):
        text = _COMMA_BETWEEN_NUMBERS.sub(_list_separator(language), text)

    def fill(field: re.Match[str]) -> str:
        value = message.values.get(field[1], field[0])
        is_percentage = text[field.end() :].lstrip().startswith("%")
        if is_percentage and isinstance(value, int | float) and value > MAX_PERCENT:
            return render_message(Message(id="more-than", values={"number": MAX_PERCENT}), language)
        return format_value(value, language)

    return PLACEHOLDER.sub(fill, text)


@cache
def built_in_templates() -> dict[str, Text]:
    templates: dict[str, Text] = {}
    for name in ("messages.toml", "judges.toml", "predicts.toml", "descent.toml", "defence.toml", "run.toml"):
        templates |= tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))
    return templates


def format_value(value: Value, language: str) -> str:
    """Return a value as it is written in `language`. A float gets four significant digits, or all its whole ones."""
    if isinstance(value, list):
        separator = _list_separator(language) if any(isinstance(number, float) for number in value) else ", "
        return separator.join(format_value(number, language) for number in value)
    if not isinstance(value, float):
        return str(value)
    style = ".0f" if 1e3 <= abs(value) < 1e9 else ".4g"
    return with_decimal_mark(format(value + 0.0, style), language)  # adding zero turns −0.0 into 0.0


def _list_separator(language: str) -> str:
    return "; " if "," in with_decimal_mark("0.5", language) else ", "
