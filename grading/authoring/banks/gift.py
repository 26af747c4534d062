"""Read GIFT: questions between blank lines, with their answers in braces."""

import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import cast

from grading.authoring.banks import reasons
from grading.authoring.banks.entries import (
    GAP,
    MAX_ANSWERS,
    MAX_QUESTIONS,
    BankAnswer,
    BankEntry,
    Format,
    MoodleText,
    Unconvertible,
    category_path,
    fraction,
    number,
    typed_number,
)
from grading.authoring.import_errors import import_error, too_large
from grading.text.markup import MONEY
from grading.text.numbers import looks_like_thousands
from grading.text.translation import _

# While a question is taken apart, a noncharacter stands in for each mark that is only text.
MARKS = ":#={}~>"
STAND_INS = "".join(chr(0xFDE0 + offset) for offset in range(len(MARKS)))
HIDE = str.maketrans(MARKS, STAND_INS)
SHOW = str.maketrans(STAND_INS, MARKS)
ESCAPE = re.compile(r"\\[\\:#={}~n]")
FORMULA = (
    r"\\\((?>(?:[^\\]|\\[^()])+)\\\)|\\\[(?>(?:[^\\]|\\[^\[\]])+)\\\]|\$\$[^$]++\$\$"
    rf"|(?<!\w)(?!{MONEY})\$(?![\s\d])[^$\n]++(?<!\s)\$"
)
TAG = r"""<[a-z]++(?>(?: [\w-]++=(?:"[^"<>]*+"|'[^'<>]*+'))+) ?/?>|&#\w++;"""
TEXT_OR_ESCAPE = re.compile(rf"(?P<verbatim>{FORMULA}|{TAG})|{ESCAPE.pattern}")
# In a formula these are LaTeX, and not a new line followed by letters.
N_COMMAND = re.compile(r"(?<!\\)\\(?=n(?:eq?|abla|u|ot|otin|eg|i|[lg]eq|mid|exists|olimits)(?![a-zA-Z]))")
GIFT_SYNTAX = re.compile(
    r"^[ \t]*+(?:\$CATEGORY:|::[^\n]*::)|\{\s*+(?:[=~#]|(?:T|F|TRUE|FALSE)\s*+[#}])|[\s?.]\{\s*+\}", re.M
)
CATEGORY = re.compile(r"\s*\$CATEGORY:(.*)", re.IGNORECASE)
TEXT_FORMAT = re.compile(r"\[(html|moodle|plain|markdown)\]")
WEIGHT = re.compile(r"\s*+%(-?\d{1,3}(?:[.,]\d++)?)%")
TRUTH = {"T": True, "TRUE": True, "F": False, "FALSE": False}
LOOSE_TRUTH = TRUTH | {"V": True, "VERDADEIRO": True, "FALSO": False}
COMMENT = re.compile(r"^[^\S\n]*+//.*\n?", re.MULTILINE)
NAMED = re.compile(r"\s*+::.*::")


def is_gift(text: str) -> bool:
    return bool(GIFT_SYNTAX.search(TEXT_OR_ESCAPE.sub("", text)))


def read_gift(file: Path, text: str) -> list[BankEntry]:
    entries: list[BankEntry] = []
    category: tuple[str, ...] = ()
    for line, paragraph in _paragraphs(text):
        tags = {tag for comment in COMMENT.findall(paragraph) for tag in re.findall(r"\[tag:([^\[\]]++)\]", comment)}
        if not (paragraph := COMMENT.sub("", paragraph).strip()):
            continue
        if heading := CATEGORY.match(paragraph):
            category = category_path(heading[1])
            continue
        if len(entries) == MAX_QUESTIONS:
            raise import_error(file, too_large(MAX_QUESTIONS, _("questions")), line)
        entry = BankEntry("", category)
        entry.read_tags(tags)
        try:
            _read_question(entry, paragraph)
        except Unconvertible as error:
            entry.fault = error.reason
        entries.append(entry)
    return entries


def _paragraphs(text: str) -> Iterator[tuple[int, str]]:
    """Yield each question, and each category's line, with the number of its first line."""
    first = 1
    lines: list[str] = []
    open_braces = 0
    has_text = follows_break = False
    for line_number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            follows_break = True
            continue
        # Accept two common slips: a blank line between answers, and no blank line before a question's name.
        continues_answers = open_braces > 0 and line.lstrip()[0] in "=~#}"
        is_heading = CATEGORY.match(line) or NAMED.match(line)
        if (follows_break and not continues_answers) or (is_heading and has_text):
            yield first, "\n".join(lines)
            first = line_number
            lines = []
            open_braces = 0
            has_text = False
        lines.append(line)
        follows_break = bool(CATEGORY.match(line))
        if not COMMENT.match(line):
            has_text = True
            bare = ESCAPE.sub("", line)
            open_braces += bare.count("{") - bare.count("}")
    yield first, "\n".join(lines)


def _read_question(entry: BankEntry, paragraph: str) -> None:
    text = TEXT_OR_ESCAPE.sub(lambda found: _hide_marks(found, entry), paragraph)
    if text.startswith("::") and "::" in text[2:]:
        name, _separator, text = text[2:].partition("::")
        entry.name = name.translate(SHOW)
    before, opening, rest = text.partition("{")
    body, closing, after = rest.partition("}")
    entry.prompt = _moodle_text(before + (GAP + after if after.strip() else ""), "moodle")
    if bool(opening) != bool(closing) or "}" in before + after or "{" in rest:
        raise Unconvertible(reasons.BRACES)
    if not opening:
        entry.kind = "description"
        return
    if "####" in body:
        body, _separator, general = body.rpartition("####")
        entry.general_feedback = _moodle_text(general, entry.prompt.format)
    _read_answers(entry, body.strip())


def _hide_marks(found: re.Match[str], entry: BankEntry) -> str:
    """Replace GIFT's special characters in an escape, a formula or a tag with their stand-ins."""
    if not found["verbatim"]:
        return _unescaped(found)
    bare = ESCAPE.sub("", found[0])
    if re.match(r"\$[^$]", bare) and (bare.count("{") != bare.count("}") or re.search(r"\s[=~]\S|[=~]\$", bare)):
        return ESCAPE.sub(_unescaped, found[0])  # two separate dollar signs, with the edge of an answer between them
    if re.search("[#={}~]", bare):
        # An author who left one mark unescaped escaped none, so the formula's \{ and \\ are LaTeX.
        entry.changes.append(reasons.UNESCAPED)
        return found[0].translate(HIDE)
    return ESCAPE.sub(_unescaped, N_COMMAND.sub(r"\\\\", found[0])).translate(HIDE)


def _unescaped(escape: re.Match[str]) -> str:
    return "\n" if escape[0] == r"\n" else escape[0][1].translate(HIDE)


def _read_answers(entry: BankEntry, body: str) -> None:
    verdict, *feedback = (part.strip() for part in body.split("#", 2))
    if not body:
        entry.kind = "essay"
    elif body.startswith("#"):
        entry.kind = "numerical"
        marked = _marked_answers(entry, body[1:].strip(), unmarked="=")
        entry.answers = [_numeric(answer, mark) for mark, answer in marked]
    elif verdict.upper() in LOOSE_TRUTH:
        entry.kind = "truefalse"
        key = LOOSE_TRUTH[verdict.upper()]
        if verdict not in TRUTH:
            entry.changes.append(reasons.LOOSE_TRUTH)
        wrong, right = (_moodle_text(text, entry.prompt.format) for text in [*feedback, "", ""][:2])
        entry.answers = [
            BankAnswer(MoodleText(), truth == key, right if truth == key else wrong) for truth in (True, False)
        ]
    elif "~" in body:
        marked = _marked_answers(entry, body)
        entry.kind = "multichoice"
        entry.single = any(mark == "=" for mark, _answer in marked)
        entry.answers = [answer for _mark, answer in marked]
    elif "=" in body and "->" in body:
        entry.kind = "matching"
        entry.answers = [_pair(piece[1:], entry.prompt.format) for piece in _split_answers(entry, body)]
    else:
        entry.kind = "shortanswer"
        entry.answers = [answer for _mark, answer in _marked_answers(entry, body, unmarked="=")]


def _split_answers(entry: BankEntry, body: str, unmarked: str = "") -> list[str]:
    """Cut before each = and ~. Where every answer has its own line, an = further along a line is text."""
    body = re.sub(r"~\s*+=", "=", body)  # Moodle reads a blank answer there, and skips it
    body = body if body.startswith(("=", "~")) else unmarked + body
    if not body.startswith(("=", "~")):
        raise Unconvertible(reasons.UNMARKED_ANSWER)
    by_mark = re.split(r"(?=[=~])", body, maxsplit=MAX_ANSWERS + 1)[1:]
    by_line = re.split(r"\n[^\S\n]*+(?=[=~])", body, maxsplit=MAX_ANSWERS)
    has_key = any(line.startswith(("=", "~%")) for line in by_line)
    # " =b" further along a line is another answer; "a = b" and "a=b" are not.
    crowded = any(re.search(r"~|\s=\S", line[1:]) for line in by_line)
    pieces = by_line if len(by_line) > 1 and has_key and not crowded else by_mark
    if len(pieces) > MAX_ANSWERS:
        raise Unconvertible(reasons.too_many_answers(MAX_ANSWERS))
    if len(pieces) < len(by_mark):
        entry.changes.append(reasons.UNESCAPED)
    return pieces


def _marked_answers(entry: BankEntry, body: str, unmarked: str = "") -> list[tuple[str, BankAnswer]]:
    """Return each answer after its mark, = or ~. `unmarked` is the mark for a first answer that has none."""
    answers = []
    for piece in _split_answers(entry, body, unmarked):
        mark = piece[0]
        weight = WEIGHT.match(piece, 1)
        text, _separator, feedback = piece[weight.end() if weight else 1 :].partition("#")
        share = fraction(weight[1]) if weight else float(mark == "=")
        answer = BankAnswer(_moodle_text(text, entry.prompt.format), share, _moodle_text(feedback, entry.prompt.format))
        answers.append((mark, answer))
    return answers


def _numeric(answer: BankAnswer, mark: str) -> BankAnswer:
    """Read a numerical answer written as `value`, `value:tolerance` or `low..high`."""
    value = answer.text.text
    if not value and mark == "~":
        value = "*"
    tolerance = 0.0
    for written in re.split(r"\.\.|:", value):
        if looks_like_thousands(written.strip()):  # GIFT is often written by hand
            typed_number(written.strip())  # raises if the number is ambiguous
    if ".." in value:
        # In decimal, so that 0.1..0.2 gives 0.15 and 0.05, and both ends stay inside.
        low, high = (Decimal(repr(number(end))) for end in value.split("..", 1))
        value = str((low + high) / 2)
        tolerance = float((high - low) / 2)
    elif ":" in value:
        value, _separator, margin = value.partition(":")
        tolerance = number(margin)
    return BankAnswer(MoodleText(value.strip()), answer.fraction, answer.feedback, tolerance=abs(tolerance))


def _pair(text: str, default: Format) -> BankAnswer:
    left, arrow, right = text.partition("->")
    if not arrow:
        raise Unconvertible(reasons.NO_ARROW)
    return BankAnswer(_moodle_text(left, default), match=right.translate(SHOW).strip())


def _moodle_text(text: str, default: Format) -> MoodleText:
    text = text.translate(SHOW).strip()
    named = TEXT_FORMAT.match(text)
    return MoodleText(text[named.end() :].strip(), cast(Format, named[1])) if named else MoodleText(text, default)
