"""Read the cells of a data table's columns as numbers or as text. Errors are ValueErrors with a Bilingual."""

import re
from collections.abc import Sequence
from functools import cached_property

from grading.text import SheetRow
from grading.text.keyboard import keyboard_text
from grading.text.numbers import DECIMAL_MARKS, DIGITS, EXPONENT, digit_readings
from grading.text.translation import _

Cell = float | str | None  # None is a missing value

MISSING = {"", "-", "–", "—", "?", ".", "na", "n/a", "n/d", "nan", "null", "#n/a", "#n/d", "#div/0!"}
MOSTLY = 0.9
MAX_CATEGORIES = 20  # a column of 0, 1, 2 and 3+ is text
_ACCOUNTING_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")
_NUMBER = re.compile(rf"([-+]?) ?(?:R\$|US\$|[$€£])? ?(-?)({DIGITS})({EXPONENT})? ?[%€]?")
# Most cells are whole, or have a mark that cannot be setting off thousands. Reading these directly is far quicker.
_PLAIN = re.compile(r"-?[0-9]{1,15}(?:([.,])(?:[0-9]{1,2}|[0-9]{4,30}))?")


class Column:
    def __init__(self, name: str, index: int, rows: Sequence[SheetRow]) -> None:
        self.name = name
        self._rows = rows
        self._texts = [row.cell(index) for row in rows]
        # Each cell's value under each decimal mark that fits it, or None if it is missing.
        self._readings = [
            None if text.casefold() in MISSING else _readings(text, is_stored_number=index in row.numeric)
            for text, row in zip(self._texts, rows, strict=True)
        ]
        self._present = [readings for readings in self._readings if readings is not None]

    @property
    def is_empty(self) -> bool:
        return not self._present

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it is meant to hold numbers, so that any other text in it is a slip."""
        numbers = sum(map(bool, self._present))
        others = len(self._present) - numbers
        if others <= 1:
            return numbers > others
        return numbers >= MOSTLY * len(self._present) and len({*self._texts}) > MAX_CATEGORIES

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks under which all its numbers can be read."""
        return {mark for mark in DECIMAL_MARKS if all(mark in readings for readings in self._present if readings)}

    def values(self, usual_mark: str) -> list[Cell]:
        """Return the cells. `usual_mark` is the table's decimal mark, or "", and settles a number such as 1.234."""
        if not self.is_numeric:
            return [None if found is None else text for text, found in zip(self._texts, self._readings, strict=True)]
        mark = next(iter(self.marks)) if len(self.marks) == 1 else usual_mark if self.marks else ""
        return [self._number(place, mark) for place in range(len(self._rows))]

    def _number(self, place: int, mark: str) -> float | None:
        readings = self._readings[place]
        if readings is None:
            return None
        values = {readings[mark]} if mark in readings else {*readings.values()}
        if len(values) == 1:
            return values.pop()
        where = {"line": self._rows[place].line, "text": self._texts[place][:40], "column": self.name}
        if values:
            raise ValueError(
                _(
                    "line %(line)s: “%(text)s”, in %(column)s, may have decimals or thousands; save the numbers "
                    "without thousands separators, or as .xlsx",
                    **where,
                )
            )
        raise ValueError(
            _("line %(line)s: “%(text)s” is among the numbers of %(column)s; correct it or leave it empty", **where)
        )


def _readings(text: str, *, is_stored_number: bool) -> dict[str, float]:
    if plain := _PLAIN.fullmatch(text):
        marks = plain[1] if plain[1] and not is_stored_number else DECIMAL_MARKS
        return dict.fromkeys(marks, float(text.replace(",", ".")))
    text = text if text.isascii() else keyboard_text(text)
    if negative := _ACCOUNTING_NEGATIVE.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    found = _NUMBER.fullmatch(text) if len(text) < 80 else None
    if not found:
        return {}
    sign = -1 if "-" in (found[1], found[2]) else 1
    readings = {mark: sign * float(value) for mark, value in digit_readings(found[3], found[4] or "").items()}
    return dict.fromkeys(DECIMAL_MARKS, readings["."]) if is_stored_number and "." in readings else readings
