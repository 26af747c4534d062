"""Read Moodle XML."""

import io
import re
from collections.abc import Callable
from html import escape
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, ParseError, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from grading.authoring.banks import reasons
from grading.authoring.banks.cloze import read_gap
from grading.authoring.banks.entries import (
    MAX_QUESTIONS,
    BankAnswer,
    BankEntry,
    Format,
    MoodleText,
    Unconvertible,
    Wildcard,
    category_path,
    fraction,
    number,
)
from grading.authoring.import_errors import import_error, too_large
from grading.text.translation import _

MAX_ELEMENTS = 200_000
MAX_DEPTH = 50
FORMATS: dict[str, Format] = {"moodle_auto_format": "moodle", "plain_text": "plain", "markdown": "markdown"}
TYPE_ALIASES = {
    "match": "matching",
    "multianswer": "cloze",
    "calculatedsimple": "calculated",
    "multichoiceset": "multichoice",
}
OUTCOMES = {"correctfeedback": "right", "partiallycorrectfeedback": "partly", "incorrectfeedback": "wrong"}
TRUE_WORDS = re.compile(r"true|t|v|verdadeir[oa]|cert[oa]|corret[oa]|correct|right|yes|sim", re.IGNORECASE)
FALSE_WORDS = re.compile(r"false|f|fals[oa]|errad[oa]|incorret[oa]|incorrect|wrong|no|não", re.IGNORECASE)
# Moodle's default description of a course's first category.
STOCK_INFO = re.compile(r"(?:the default category for questions|a categoria padrão para as questões)\b", re.IGNORECASE)

NOT_A_QUIZ = _("is not Moodle XML, which starts with <quiz>")
ENTITIES = _("declares XML entities, which Moodle XML never does")
TOO_DEEP = _("is nested more than %(limit)s deep", limit=MAX_DEPTH)


def read_moodle_xml(file: Path, text: str) -> list[BankEntry]:
    entries: list[BankEntry] = []
    category: tuple[str, ...] = ()
    for question in _parse(file, text).iter("question"):
        if question.get("type") == "category":
            category = category_path(_child_text(question, "category"))
            info = _moodle_text(question.find("info"))
            if not info.text or STOCK_INFO.match(info.text):
                continue
            entry = BankEntry(" / ".join(category), category, "description", info)
        else:
            entry = BankEntry(_child_text(question, "name"), category)
            try:
                _read_question(entry, question)
            except Unconvertible as error:
                entry.fault = error.reason
        entries.append(entry)
        if len(entries) > MAX_QUESTIONS:
            raise import_error(file, too_large(MAX_QUESTIONS, _("questions")))
    return entries


def _parse(file: Path, text: str) -> Element:
    # The text is decoded already, and an editor that saves it anew leaves the declared encoding behind.
    text = re.sub(r"\A\s*+<\?xml[^>]*+>", lambda found: "\n" * found[0].count("\n"), text)
    depth = count = 0
    try:
        for event, element in iterparse(io.StringIO(text), ("start", "end")):
            if count == 0 and element.tag != "quiz":
                raise import_error(file, NOT_A_QUIZ)
            if event == "start":
                depth += 1
                count += 1
            else:
                depth -= 1
            if depth > MAX_DEPTH:
                raise import_error(file, TOO_DEEP)
            if count > MAX_ELEMENTS:
                raise import_error(file, too_large(MAX_ELEMENTS, _("XML elements")))
    except DefusedXmlException:
        raise import_error(file, ENTITIES) from None
    except ParseError as error:
        detail = str(error).partition(":")[0]
        message = _("is not well-formed XML: %(detail)s", detail=detail)
        raise import_error(file, message, error.position[0]) from None
    root: Element = element
    return root


def _read_question(entry: BankEntry, question: Element) -> None:
    written_type = question.get("type", "")
    entry.kind = TYPE_ALIASES.get(written_type, written_type)
    entry.prompt = _with_old_image(_moodle_text(question.find("questiontext")), question)
    if _is_on(question, "hidden"):
        raise Unconvertible(reasons.HIDDEN)
    if entry.kind not in READERS:
        raise Unconvertible(reasons.unsupported_type(written_type[:40]))
    text_format = entry.prompt.format
    entry.general_feedback = _moodle_text(question.find("generalfeedback"), text_format)
    entry.outcome_feedback = {
        outcome: _moodle_text(question.find(tag), text_format) for tag, outcome in OUTCOMES.items()
    }
    entry.scoring = "all" if written_type == "multichoiceset" else "partial"
    entry.read_tags({_text(tag) for tag in question.iter("tag")})
    if any(_text(hint) or hint.find("hintcontent") is not None for hint in question.findall("hint")):
        entry.changes.append(reasons.HINTS)
    if entry.kind != "description" and number(_child_text(question, "defaultgrade") or "1") != 1:
        entry.changes.append(reasons.GRADE)
    READERS[entry.kind](entry, question)


def _multichoice(entry: BankEntry, question: Element) -> None:
    entry.single = _is_on(question, "single", default=question.get("type") == "multichoice")
    entry.shuffle = _is_on(question, "shuffleanswers")
    entry.numbering = _child_text(question, "answernumbering") or entry.numbering
    entry.answers = _answers(entry, question)


def _truefalse(entry: BankEntry, question: Element) -> None:
    answers = _answers(entry, question)
    if len(answers) != 2:
        raise Unconvertible(reasons.UNCLEAR_TRUTH)
    true_first = _is_true_first(*(answer.text.text for answer in answers))
    if true_first is None:
        entry.changes.append(reasons.ASSUMED_ORDER)
    entry.answers = answers[::-1] if true_first is False else answers


def _is_true_first(first: str, second: str) -> bool | None:
    """Whether the labels mean true and then false, or the reverse. None if they are not recognised."""
    first, second = (re.sub(r"<[^<>]*+>", "", label).strip() for label in (first, second))
    if TRUE_WORDS.fullmatch(first) and FALSE_WORDS.fullmatch(second):
        return True
    return False if FALSE_WORDS.fullmatch(first) and TRUE_WORDS.fullmatch(second) else None


def _mtf(entry: BankEntry, question: Element) -> None:
    """Read a question of the Multiple True/False plugin."""
    columns = question.findall("column")
    labels = [_child_text(column, "responsetext") for column in columns]
    true_first = _is_true_first(*labels) if len(labels) == 2 else None
    if true_first is None:
        raise Unconvertible(reasons.UNCLEAR_TRUTH)
    weights = (weight for weight in question.findall("weight") if number(_child_text(weight, "value") or "0") > 0)
    marked = {(weight.get("rownumber"), weight.get("columnnumber")) for weight in weights}
    for row in question.findall("row"):
        first, second = ((row.get("number"), column.get("number")) in marked for column in columns)
        if first == second:
            raise Unconvertible(reasons.UNCLEAR_TRUTH)
        text, feedback = (_moodle_text(row.find(tag), entry.prompt.format) for tag in ("optiontext", "feedbacktext"))
        entry.answers.append(BankAnswer(text, first == true_first, feedback))
    if _child_text(question, "scoringmethod") != "mtfonezero":
        entry.changes.append(reasons.ALL_OR_NOTHING)


def _shortanswer(entry: BankEntry, question: Element) -> None:
    entry.match_case = _is_on(question, "usecase")
    entry.answers = _answers(entry, question)


def _numerical(entry: BankEntry, question: Element) -> None:
    entry.answers = _answers(entry, question)
    units = [
        (_child_text(unit, "unit_name"), _child_text(unit, "multiplier")) for unit in question.findall("units/unit")
    ]
    entry.unit = next((name for name, multiplier in units if number(multiplier or "1") == 1), "")
    if any(name not in ("", entry.unit) for name, _multiplier in units):
        entry.changes.append(reasons.OTHER_UNITS)
    if entry.unit and (_is_on(question, "unitgradingtype") or _is_on(question, "unitsleft")):
        entry.changes.append(reasons.UNIT_RULES)
    if _child_text(question, "instructions"):
        entry.changes.append(reasons.INSTRUCTIONS)


def _calculated(entry: BankEntry, question: Element) -> None:
    _numerical(entry, question)
    if any(_child_text(answer, "tolerancetype") == "3" for answer in question.findall("answer")):
        entry.changes.append(reasons.GEOMETRIC)
    for dataset in question.iterfind("dataset_definitions/dataset_definition"):
        low, high = sorted(number(_child_text(dataset, tag)) for tag in ("minimum", "maximum"))
        decimals = min(max(int(number(_child_text(dataset, "decimals") or "0")), 0), 10)
        items = sorted(dataset.iter("dataset_item"), key=lambda item: number(_child_text(item, "number") or "0"))
        stored = [number(_child_text(item, "value").replace(",", ".")) for item in items]
        entry.wildcards.append(Wildcard(_child_text(dataset, "name"), low, high, decimals, stored))


def _matching(entry: BankEntry, question: Element) -> None:
    rows = question.findall("subquestion")
    entry.answers = [
        BankAnswer(_moodle_text(row, entry.prompt.format), match=_child_text(row, "answer")) for row in rows
    ]


def _essay(entry: BankEntry, question: Element) -> None:
    entry.grader_info = _moodle_text(question.find("graderinfo"), entry.prompt.format)
    if any(_is_on(question, tag) for tag in ("attachments", "minwordlimit", "maxwordlimit", "responsetemplate")):
        entry.changes.append(reasons.ESSAY_SETTINGS)


READERS: dict[str, Callable[[BankEntry, Element], None]] = {
    "multichoice": _multichoice,
    "truefalse": _truefalse,
    "mtf": _mtf,
    "shortanswer": _shortanswer,
    "numerical": _numerical,
    "calculated": _calculated,
    "matching": _matching,
    "essay": _essay,
    "cloze": lambda entry, _question: read_gap(entry),
    "description": lambda _entry, _question: None,
}


def _answers(entry: BankEntry, question: Element) -> list[BankAnswer]:
    return [_answer(entry, answer) for answer in question.findall("answer")]


def _answer(entry: BankEntry, answer: Element) -> BankAnswer:
    # Old files give the fraction as an element, from 0 to 1.
    old_fraction = _child_text(answer, "fraction")
    return BankAnswer(
        _moodle_text(answer, entry.prompt.format),
        number(old_fraction) if old_fraction else fraction(answer.get("fraction") or "0"),
        _moodle_text(answer.find("feedback"), entry.prompt.format),
        tolerance=abs(number(_child_text(answer, "tolerance") or "0")),
        relative=entry.kind == "calculated" and _child_text(answer, "tolerancetype") != "2",
    )


def _with_old_image(prompt: MoodleText, question: Element) -> MoodleText:
    """Add to the prompt the image that Moodle 1 exports in elements of its own."""
    path = _child_text(question, "image")
    if not path:
        return prompt
    name = path.rpartition("/")[2]
    address = path if path.startswith("http") else f"@@PLUGINFILE@@/{quote(name)}"
    data = _child_text(question, "image_base64")
    files = {f"/{name}": data} if data else {}
    if prompt.format == "plain":
        prompt = MoodleText(escape(prompt.text), "moodle", prompt.files)
    return MoodleText(f'{prompt.text} <img src="{escape(address)}">', prompt.format, {**prompt.files, **files})


def _moodle_text(element: Element | None, default: Format = "html") -> MoodleText:
    if element is None:
        return MoodleText(format=default)
    files = {file.get("path", "/") + file.get("name", ""): file.text or "" for file in element.findall("file")}
    written = element.get("format")
    return MoodleText(_text(element), FORMATS.get(written.strip(), "html") if written else default, files)


def _child_text(parent: Element, tag: str) -> str:
    child = parent.find(tag)
    return "" if child is None else _text(child)


def _text(element: Element) -> str:
    inner = element.find("text")
    if inner is None:
        return (element.text or "").strip()
    if len(inner):  # HTML that was typed without CDATA
        return (escape(inner.text or "") + "".join(tostring(child, encoding="unicode") for child in inner)).strip()
    return (inner.text or "").strip()


def _is_on(parent: Element, tag: str, default: bool = False) -> bool:
    value = _child_text(parent, tag).lower()
    return value not in ("0", "false") if value else default
