"""Write the elements of Moodle XML that all types of question share."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement

from grading.text.languages import Text, pick
from grading.text.markup import render_with_latex
from grading.text.translation import _

# The only credits that Moodle's import takes, with either sign. Any other makes it refuse the whole file.
FRACTIONS = sorted(
    {part / whole for whole in (4, 6, 10) for part in range(whole + 1)} | {1 / whole for whole in (7, 8, 9, 20)}
)
MAX_SHARES = 20

ROUNDED_CREDIT = _("A credit became the nearest one that Moodle takes.")
EVEN_CREDITS = _("Its right options share the score as evenly as Moodle allows.")
PARTIAL_CREDIT = _("It scores all or nothing here, and earns partial credit in Moodle.")
TOO_MANY_KEYS = _("Moodle cannot share a score among more than %(limit)s right options.", limit=MAX_SHARES)


class Unexportable(Exception):
    """Moodle cannot hold a question. The argument says why."""


@dataclass(frozen=True)
class MoodleWriter:
    """Writes one question into `quiz`."""

    quiz: Element
    language: str
    name: str
    idnumber: str
    mtf: bool  # whether the site has the Multiple True/False plugin
    changes: list[str] = field(default_factory=list)  # how the question will differ in Moodle

    def question(self, moodle_type: str, text: str, feedback: str, *, all_or_nothing: bool = False) -> Element:
        element = SubElement(self.quiz, "question", type=moodle_type)
        add_text(element, "name", self.name)
        add_text(element, "questiontext", text, format="html")
        add_text(element, "generalfeedback", feedback, format="html")
        # A second try, where the quiz allows one, earns nothing: enough tries would find any key.
        add_values(element, defaultgrade=1, penalty=1, idnumber=self.idnumber)
        if all_or_nothing:  # which Moodle's own types cannot score; the tag brings the rule back to Margem
            add_text(SubElement(element, "tags"), "tag", "all-or-nothing")
            self.changes.append(PARTIAL_CREDIT)
        return element

    def answer(
        self, question: Element, text: str, credit: float, feedback: Text | None = None, text_format: str = "html"
    ) -> Element:
        fraction = _nearest_fraction(credit)
        if not math.isclose(fraction, credit, abs_tol=1e-5):
            self.changes.append(ROUNDED_CREDIT)
        element = SubElement(question, "answer", fraction=f"{round(100 * fraction, 5):.10g}", format=text_format)
        SubElement(element, "text").text = text
        add_text(element, "feedback", self.html(feedback or {}), format="html")
        return element

    def summing_to_one(self, credits: Sequence[float]) -> list[float]:
        """Return checkboxes' credits so that the positive ones add up to 1 in Moodle. Raises Unexportable."""
        right = [credit for credit in credits if credit > 0]
        if math.isclose(sum(map(_nearest_fraction, right)), 1):
            return list(credits)
        if not 0 < len(right) <= MAX_SHARES:
            raise Unexportable(TOO_MANY_KEYS)
        self.changes.append(EVEN_CREDITS)
        tenths = MAX_SHARES - len(right)
        shares = iter([1 / len(right)] * len(right) if len(right) <= 10 else [0.1] * tenths + [0.05] * MAX_SHARES)
        return [next(shares) if credit > 0 else credit for credit in credits]

    def words(self, text: Text) -> str:
        return pick(text, self.language)

    def html(self, text: Text) -> str:
        return render_with_latex(self.words(text)).strip()


def _nearest_fraction(credit: float) -> float:
    """Return the nearest of Moodle's fractions. A partial credit stays partial."""
    size = abs(credit)
    candidates = FRACTIONS if size in (0, 1) else FRACTIONS[1:-1]
    return math.copysign(min(candidates, key=lambda fraction: abs(fraction - size)), credit) + 0.0


def add_text(parent: Element, tag: str, text: str, **attributes: str) -> None:
    """Add <tag><text>…</text></tag>, which is how Moodle XML holds a text."""
    SubElement(SubElement(parent, tag, attributes), "text").text = text


def add_values(parent: Element, **values: object) -> None:
    for tag, value in values.items():
        SubElement(parent, tag).text = str(value)


def html_list(tag: str, items: Iterable[str]) -> str:
    return f"<{tag}>{''.join(f'<li>{item}</li>' for item in items)}</{tag}>"
