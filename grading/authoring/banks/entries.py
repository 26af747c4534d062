"""The model of a bank's questions, in Moodle's terms, that the GIFT and XML readers share."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from grading.authoring.banks import reasons
from grading.questions import as_number
from grading.text import AmbiguousNumber

MAX_QUESTIONS = 2000
MAX_ANSWERS = 64
MAX_TEXT_CHARACTERS = 50_000
MAX_BANK_CHARACTERS = 3_000_000  # not counting images
MAX_CATEGORY_CHARACTERS = 1000
GAP = "_____"
MOODLE_NUMBER = re.compile(r"[-+]?(?:\d++(?:\.\d*+)?|\.\d++)(?:[eE][-+]?\d++)?")
BASE64 = re.compile(r"(?:;base64,|base64[\"']?>)(?>(?:\s{0,20}+[A-Za-z0-9+/=]{60,}+)+)")

Format = Literal["html", "moodle", "plain", "markdown"]


class Unconvertible(Exception):
    """A question cannot be converted. It is left out, and the rest of the bank is imported."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True)
class MoodleText:
    """A text in one of Moodle's formats."""

    text: str = ""
    format: Format = "html"
    files: Mapping[str, str] = field(default_factory=dict)  # base64, by path


@dataclass(frozen=True)
class BankAnswer:
    """An answer, a row of a matching question (with `match`), or a statement (`fraction` is 1 if it is true)."""

    text: MoodleText
    fraction: float = 0
    feedback: MoodleText = field(default_factory=MoodleText)
    match: str = ""
    tolerance: float = 0
    relative: bool = False


@dataclass(frozen=True)
class Wildcard:
    """A value that a calculated question draws."""

    name: str
    minimum: float
    maximum: float
    decimals: int
    stored: list[float]  # Moodle draws only these, and the same position for every wildcard


@dataclass
class BankEntry:
    """One question or description of a bank. Its reader fills it in."""

    name: str
    category: tuple[str, ...]
    kind: str = ""  # Moodle's name for the type
    prompt: MoodleText = field(default_factory=MoodleText)
    general_feedback: MoodleText = field(default_factory=MoodleText)
    outcome_feedback: dict[str, MoodleText] = field(default_factory=dict)  # by "right", "partly" or "wrong"
    grader_info: MoodleText = field(default_factory=MoodleText)
    answers: list[BankAnswer] = field(default_factory=list)
    wildcards: list[Wildcard] = field(default_factory=list)
    unit: str = ""
    single: bool = True
    shuffle: bool = True
    numbering: str = "abc"  # how Moodle labels the options
    match_case: bool = False
    scoring: Literal["all", "partial"] = "partial"
    changes: list[str] = field(default_factory=list)
    fault: str = ""  # why it could not be read

    def read_tags(self, tags: set[str]) -> None:
        """Apply the "all-or-nothing" tag that Margem's export writes, and note that any other tag is dropped."""
        if "all-or-nothing" in tags:
            self.scoring = "all"
        if tags - {"all-or-nothing"}:
            self.changes.append(reasons.TAGS)


def category_path(path: str) -> tuple[str, ...]:
    """Split "$course$/top/Trees/And//or" into ("Trees", "And/or")."""
    names = [name.replace("\0", "/").strip() for name in path[:MAX_CATEGORY_CHARACTERS].replace("//", "\0").split("/")]
    if re.fullmatch(r"\$\w+\$", names[0]):
        del names[0]
    return tuple(filter(None, names[1:] if names[:1] == ["top"] else names))


def number(text: str) -> float:
    """Parse a number with Moodle's decimal point, or else as an author may type it. Raises Unconvertible."""
    typed = text.strip()
    if MOODLE_NUMBER.fullmatch(typed) and math.isfinite(float(typed)):
        return float(typed)
    return typed_number(typed)


def typed_number(typed: str) -> float:
    try:
        return as_number(typed)
    except AmbiguousNumber as error:
        raise Unconvertible(reasons.ambiguous_number(error.args[0])) from None
    except ValueError:
        raise Unconvertible(reasons.not_a_number(typed[:40])) from None


def fraction(percentage: str) -> float:
    """Parse a percentage such as "50" as 0.5."""
    return number(percentage.replace(",", ".")) / 100


def length_without_images(text: str) -> int:
    return len(BASE64.sub("", text))
