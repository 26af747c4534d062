"""Read the digits of a number, with a decimal comma or point. Every number that is typed comes through here."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from grading.text.keyboard import keyboard_text
from grading.text.translation import Bilingual, _

MAX_CHARACTERS = 80
MAX_EXPONENT = 300
DECIMAL_MARKS = ".,"
DIGITS = r"(?=[.,]?[0-9])(?>(?:[0-9]|[.,](?=[0-9])|(?<=[0-9])\.|(?<=[0-9]) (?=[0-9]{3}(?![0-9])))+)"
EXPONENT = r"[eE][-+]?[0-9]++"
NOT_A_NUMBER = _("must be a number, such as 0.5")
# One mark that could be the decimal one, or could set off thousands. In a formula, a comma is neither.
_AMBIGUOUS = re.compile(r"(?<![\w.])[1-9]\d{0,2}\.\d{3}(?![\w.])|^-?[1-9]\d{0,2},\d{3}$")


class AmbiguousNumber(ValueError):
    """A text has several readings. The message is a Bilingual that says how to write each."""

    def __init__(self, typed: str, readings: Sequence[str]) -> None:
        choices = [unambiguous(reading) for reading in readings]
        listed = Bilingual(" or ".join(choices), " ou ".join(choices))
        super().__init__(
            _("“%(typed)s” can be read in more than one way: write %(listed)s", typed=typed, listed=listed)
        )


def parse_number(typed: str, low: float = -math.inf, high: float = math.inf) -> float:
    """Read a number with no arithmetic in it, such as a grade. Raises ValueError, or AmbiguousNumber.

    `low` and `high` only settle which reading is meant: out of 10, "8,125" is not 8125. The caller checks the range.
    """
    text = keyboard_text(typed[: MAX_CHARACTERS + 1])
    found = re.fullmatch(rf"([-+]?) ?({DIGITS})({EXPONENT})?", text)
    if not found or len(typed) > MAX_CHARACTERS:
        raise ValueError(NOT_A_NUMBER)
    sign = -1 if found[1] == "-" else 1
    values = sorted({sign * float(value) for value in digit_readings(found[2], found[3] or "").values()})
    if not values:
        raise ValueError(NOT_A_NUMBER)
    in_range = [value for value in values if low <= value <= high]
    if len(in_range) > 1:
        raise AmbiguousNumber(text, [format_number(value) for value in in_range])
    return (in_range or values)[0] + 0.0  # adding zero turns -0.0 into 0.0


def digit_readings(digits: str, exponent: str = "") -> dict[str, Decimal]:
    """Return the value under each decimal mark that fits. The other mark, or a space, may set off thousands."""
    readings: dict[str, Decimal] = {}
    if exponent and abs(int(exponent[1:])) > 2 * MAX_EXPONENT:  # too large even to work out
        return readings
    for mark, separator in (".,", ",."):
        grouped = rf"|[1-9]\d{{0,2}}(?:{re.escape(separator)}\d{{3}})+|[1-9]\d{{0,2}}(?: \d{{3}})+"
        integer = r"\d*" if exponent else rf"\d*{grouped}"
        if parts := re.fullmatch(rf"({integer})(?:[{mark}]([\d ]*))?", digits):
            whole, decimals = (re.sub(r"\D", "", part or "0") for part in parts.groups())
            value = Decimal(f"{whole}.{decimals}{exponent}")
            if abs(value.adjusted()) <= MAX_EXPONENT:
                readings[mark] = value
    return readings


def format_number(value: Decimal | float, digits: int = 15) -> str:
    """Format a number as it is stored: with a decimal point, and no trailing zeros."""
    return f"{float(value) + 0.0:.{digits}g}".replace("e+", "e").replace("e-0", "e-")


def unambiguous(text: str) -> str:
    """Add a zero to each decimal such as 1.125, so that a field filled with `text` is read back without a question."""
    return _AMBIGUOUS.sub(r"\g<0>0", text)


def looks_like_thousands(text: str) -> bool:
    """Whether a number such as 1.250 is in doubt even in a format whose decimal mark is the point.

    A program would have written 1.25, so a person wrote it, and may have meant 1250.
    """
    return bool(re.fullmatch(r"[-+]?[1-9]\d{0,2}\.\d\d0", text))
