"""Convert a bank's entry into an [[ask]] table that scores as Moodle does."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from grading.authoring.banks import reasons
from grading.authoring.banks.calculated import CalculatedQuestion
from grading.authoring.banks.entries import MAX_ANSWERS, BankAnswer, BankEntry, MoodleText, Unconvertible, number
from grading.authoring.banks.labels import FEEDBACK_FOR
from grading.authoring.banks.markup import TextConverter, one_line
from grading.authoring.banks.references import with_references_kept
from grading.authoring.draft import FIRST_CRITERION
from grading.questions.short import MAX_CHARACTERS as MAX_TYPED_CHARACTERS
from grading.text import unambiguous

Ask = dict[str, Any]

# Moodle's default feedback, which would only repeat what Margem says.
STOCK_FEEDBACK = re.compile(
    r"(?:your answer is|sua resposta está) (?:partially |parcialmente |in)?corre(?:ct|ta)\.?", re.IGNORECASE
)


def as_ask(entry: BankEntry, ask_id: str, converter: TextConverter) -> Ask:
    """Return the entry's [[ask]] table, and add what changed to `converter.changes`. Raises Unconvertible."""
    if len(entry.answers) > MAX_ANSWERS:
        raise Unconvertible(reasons.too_many_answers(MAX_ANSWERS))
    if entry.kind in ("multichoice", "shortanswer", "numerical", "calculated"):  # Moodle skips their blank answers
        entry = replace(entry, answers=[answer for answer in entry.answers if answer.text.text or answer.fraction > 0])
    fields = CONVERTERS[entry.kind](entry, converter)
    for position, statement in enumerate(fields.get("statement", ()), 1):
        fields["statement"][position - 1] = {"id": f"{ask_id}.{position}"} | statement
    return {"type": fields["type"], "id": ask_id} | fields


def _multichoice(entry: BankEntry, converter: TextConverter) -> Ask:
    if len(entry.answers) < 2:
        raise Unconvertible(reasons.TOO_FEW)
    convert = _choice if entry.single else _multiple
    ask = convert(entry, converter) | {"shuffle": None if entry.shuffle else False}
    return with_references_kept(ask, entry.numbering, converter.changes)


def _choice(entry: BankEntry, converter: TextConverter) -> Ask:
    outcomes = _outcome_feedback(entry, converter)
    options = []
    for answer in entry.answers:
        feedback = _join_paragraphs(converter.markdown(answer.feedback), outcomes.get(_outcome(answer), ""))
        text = _option_text(answer, converter)
        options.append({"text": text, **_credit_fields(answer, converter), "feedback": feedback})
    if _count_keys(entry) > 1:
        converter.changes.append(reasons.SEVERAL_KEYS)
    return _common_fields("choice", entry, converter) | {"option": options}


def _multiple(entry: BankEntry, converter: TextConverter) -> Ask:
    total = sum(answer.fraction for answer in entry.answers if answer.fraction > 0)
    if total < 0.95:
        raise Unconvertible(reasons.NO_KEY)
    if total < 0.9999:
        converter.changes.append(reasons.RESCALED)
    options = []
    for answer in entry.answers:
        weight = answer.fraction / min(total, 1) if answer.fraction > 0 else answer.fraction
        option = {
            "text": _option_text(answer, converter),
            "key": True if weight > 0 else None,
            "credit": None if entry.scoring == "all" else _exact_fraction(min(max(weight, -1), 1)),
            "feedback": converter.markdown(answer.feedback),
        }
        options.append(option)
    fields = _common_fields("multiple", entry, converter, _outcome_feedback(entry, converter))
    return fields | {"scoring": entry.scoring, "option": options}


def _truefalse(entry: BankEntry, converter: TextConverter) -> Ask:
    true, false = entry.answers
    if _is_key(true) == _is_key(false):
        raise Unconvertible(reasons.UNCLEAR_TRUTH)
    if min(true.fraction, false.fraction) < 0:
        converter.changes.append(reasons.NEGATIVE)
    feedback = {"true": converter.markdown(true.feedback), "false": converter.markdown(false.feedback)}
    fields = _common_fields("block", entry, converter, feedback)
    statement = {"text": fields["prompt"], "key": _is_key(true), "explanation": fields["explanation"]}
    return {"type": "block", "statement": [statement]}


def _mtf(entry: BankEntry, converter: TextConverter) -> Ask:
    statements = [
        {"text": _option_text(row, converter), "key": _is_key(row), "explanation": converter.markdown(row.feedback)}
        for row in entry.answers
    ]
    if statements and (general := converter.markdown(entry.general_feedback)):
        statements[-1]["explanation"] = _join_paragraphs(str(statements[-1]["explanation"]), general)
        converter.changes.append(reasons.GENERAL_FEEDBACK_MOVED)
    return {"type": "block", "prompt": converter.markdown(entry.prompt), "statement": statements}


def _short(entry: BankEntry, converter: TextConverter) -> Ask:
    _count_keys(entry)
    if any(len(answer.text.text) > MAX_TYPED_CHARACTERS for answer in entry.answers):
        raise Unconvertible(reasons.too_long_to_type(MAX_TYPED_CHARACTERS))
    options = []
    for answer in entry.answers:
        fields = _credit_fields(answer, converter) | {"feedback": converter.markdown(answer.feedback)}
        options.append({"text": one_line(answer.text.text)} | fields)
    if not all(option["text"] for option in options):
        raise Unconvertible(reasons.EMPTY_ANSWER)
    # Moodle tells "é" from "e".
    rules = {"match_case": entry.match_case or None, "match_accents": True}
    return _common_fields("short", entry, converter) | rules | {"option": options}


def _numeric(entry: BankEntry, converter: TextConverter, read: Callable[[str], float | str] = number) -> Ask:
    """Convert a numerical question. `read` converts an answer's text, and an answer of * matches any number."""
    texts = [answer.text.text for answer in entry.answers]
    end = texts.index("*") if "*" in texts else len(texts)
    answers = entry.answers[:end]
    rest = entry.answers[end:]
    if rest and rest[0].fraction > 0:
        raise Unconvertible(reasons.ANY_NUMBER)
    if len(rest) > 1:
        converter.changes.append(reasons.UNREACHABLE)
    _count_keys(replace(entry, answers=answers))
    values = [read(answer.text.text) for answer in answers]
    first = next(index for index, answer in enumerate(answers) if _is_key(answer))
    key = answers[first]
    if any(_may_overlap(values[index], answers[index], values[first], key) for index in range(first)):
        converter.changes.append(reasons.KEY_FIRST)
    options = [
        {
            "value": value,
            "tolerance": _tolerance(answer),
            "credit": 1 if _is_key(answer) else _credit_fields(answer, converter)["credit"],
            "feedback": converter.markdown(answer.feedback),
        }
        for value, answer in zip(values, answers, strict=True)
        if answer is not key
    ]
    feedback = {
        "right": converter.markdown(key.feedback),
        "other": converter.markdown(rest[0].feedback) if rest else "",
    }
    fields = {"key": values[first], "tolerance": _tolerance(key), "unit": one_line(entry.unit), "option": options}
    return _common_fields("numeric", entry, converter, feedback) | fields


def _calculated(entry: BankEntry, converter: TextConverter) -> Ask:
    calculated = CalculatedQuestion(entry, converter.changes)
    return calculated.with_drawn_values(_numeric(calculated.entry, converter, calculated.formula))


def _matching(entry: BankEntry, converter: TextConverter) -> Ask:
    rows = [(converter.markdown(row.text), converter.plain(row.match)) for row in entry.answers]
    pairs = [{"text": text, "match": match} for text, match in rows if text]
    if len(pairs) < 2:
        raise Unconvertible(reasons.TOO_FEW)
    if not all(pair["match"] for pair in pairs):
        raise Unconvertible(reasons.EMPTY_ANSWER)
    fields = {"distractors": [match for text, match in rows if match and not text], "pair": pairs}
    return (
        _common_fields("matching", entry, converter, _outcome_feedback(entry, converter))
        | {"scoring": entry.scoring}
        | fields
    )


def _essay(entry: BankEntry, converter: TextConverter) -> Ask:
    fields = _common_fields("open", entry, converter)
    guide = converter.markdown(entry.grader_info)
    converter.changes.append(reasons.GRADER_INFO if guide else reasons.GENERIC_RUBRIC)
    criterion = {"id": "a", "text": guide or FIRST_CRITERION[converter.language], "points": 1}
    return {"type": "open", "prompt": fields["prompt"], "model_answer": fields["explanation"], "criterion": [criterion]}


CONVERTERS: dict[str, Callable[[BankEntry, TextConverter], Ask]] = {
    "multichoice": _multichoice,
    "truefalse": _truefalse,
    "mtf": _mtf,
    "shortanswer": _short,
    "numerical": _numeric,
    "calculated": _calculated,
    "matching": _matching,
    "essay": _essay,
}


def _common_fields(
    kind: str, entry: BankEntry, converter: TextConverter, feedback: Mapping[str, str] | None = None
) -> Ask:
    """Return the type, prompt and explanation. `feedback`, by the answer it is for, is added to the explanation."""
    if not (prompt := converter.markdown(entry.prompt)):
        raise Unconvertible(reasons.NO_TEXT)
    given = {case: text for case, text in (feedback or {}).items() if text}
    if given:
        converter.changes.append(reasons.JOINED_FEEDBACK)
    labelled = (_join_paragraphs(f"*{FEEDBACK_FOR[case][converter.language]}*", text) for case, text in given.items())
    return {
        "type": kind,
        "prompt": prompt,
        "explanation": _join_paragraphs(converter.markdown(entry.general_feedback), *labelled),
    }


def _outcome_feedback(entry: BankEntry, converter: TextConverter) -> dict[str, str]:
    written = {
        outcome: converter.markdown(entry.outcome_feedback.get(outcome, MoodleText())) for outcome in FEEDBACK_FOR
    }
    return {outcome: text for outcome, text in written.items() if not STOCK_FEEDBACK.fullmatch(text)}


def _option_text(answer: BankAnswer, converter: TextConverter) -> str:
    if not (text := converter.markdown(answer.text)):
        raise Unconvertible(reasons.EMPTY_ANSWER)
    return text


def _is_key(answer: BankAnswer) -> bool:
    return answer.fraction > 0.9999


def _outcome(answer: BankAnswer) -> str:
    if _is_key(answer):
        return "right"
    return "partly" if answer.fraction > 0 else "wrong"


def _count_keys(entry: BankEntry) -> int:
    """Return how many answers earn full marks. Raises Unconvertible if none does."""
    if not (keys := sum(map(_is_key, entry.answers))):
        raise Unconvertible(reasons.NO_KEY)
    return keys


def _credit_fields(answer: BankAnswer, converter: TextConverter) -> Ask:
    if answer.fraction < 0:
        converter.changes.append(reasons.NEGATIVE)
    if _is_key(answer):
        return {"key": True}
    return {"credit": _exact_fraction(answer.fraction) if answer.fraction > 0 else None}


def _exact_fraction(weight: float) -> float:
    """Undo Moodle's rounding of a weight: it writes a third as 33.33333%."""
    simple = float(Fraction(weight).limit_denominator(MAX_ANSWERS))
    return simple if abs(simple - weight) < 1e-5 else round(weight, 7)


def _tolerance(answer: BankAnswer) -> float | str:
    return unambiguous(f"{100 * answer.tolerance:.10g}%") if answer.relative else answer.tolerance


def _may_overlap(value: float | str, answer: BankAnswer, key_value: float | str, key: BankAnswer) -> bool:
    if isinstance(value, str) or isinstance(key_value, str):
        return True
    return abs(value - key_value) <= answer.tolerance + key.tolerance


def _join_paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
