"""Read a cloze question that has one gap as an ordinary question of the gap's type."""

import re
from dataclasses import replace
from html import unescape

from grading.authoring.banks import reasons
from grading.authoring.banks.entries import GAP, BankAnswer, BankEntry, MoodleText, Unconvertible, fraction, number

OPENING = re.compile(r"\{(?P<grade>\d*+):(?P<type>[A-Z_]++):")
ANSWER = re.compile(r"(?:(?P<key>=)|%(?P<weight>-?[\d.,]++)%)?(?P<text>.*)", re.DOTALL)
KINDS = {
    "numerical": "NUMERICAL|NM",
    "shortanswer": "SHORTANSWER(_C)?|SAC?|MWC?",
    "multichoice": "MULTICHOICE(_[VH]?S?)?|MC[VH]?S?",
}


def read_gap(entry: BankEntry) -> None:
    """Set the entry's kind, prompt and answers from the gap in its prompt. Raises Unconvertible."""
    text = entry.prompt.text
    gap = OPENING.search(text)
    pieces = _split("}", text[gap.end() :], 1) if gap else []
    if not gap or OPENING.search(text, gap.end()) or len(pieces) < 2:
        raise Unconvertible(reasons.SEVERAL_GAPS)
    body, after = pieces
    entry.kind = next((kind for kind, names in KINDS.items() if re.fullmatch(names, gap["type"])), "")
    if not entry.kind:
        raise Unconvertible(reasons.unsupported_type(f"cloze {gap['type'][:20]}"))
    entry.match_case = entry.kind == "shortanswer" and gap["type"].endswith("C")
    entry.shuffle = gap["type"].endswith("S")
    entry.numbering = "none"
    entry.prompt = replace(entry.prompt, text=text[: gap.start()] + GAP + after)
    entry.answers = [_answer(entry, written) for written in _split("~", body) if written]
    if gap["grade"] not in ("", "1"):
        entry.changes.append(reasons.GRADE)


def _answer(entry: BankEntry, written: str) -> BankAnswer:
    found = ANSWER.fullmatch(written.strip())
    assert found
    text, *feedback = (re.sub(r"\\([}#~])", r"\1", piece).strip() for piece in _split("#", found["text"], 1))
    tolerance = ""
    if entry.kind == "numerical":
        text, _, tolerance = text.partition(":")
    return BankAnswer(
        replace(entry.prompt, text=text if entry.kind == "multichoice" else unescape(text)),
        fraction(found["weight"]) if found["weight"] else float(bool(found["key"])),
        MoodleText("".join(feedback), files=entry.prompt.files),
        tolerance=abs(number(tolerance or "0")),
    )


def _split(mark: str, text: str, limit: int = 0) -> list[str]:
    """Split at each `mark` that is neither escaped nor part of an HTML entity."""
    return re.split(rf"(?<![\\&]){mark}", text, maxsplit=limit)
