"""Propose a key for a lecture's statement, from the closest statement of the lesson that the lecture rewords."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from grading.questions import BlockStatement
from grading.text import pick, plain_text

WORD_OR_SIGN = re.compile(r"\w+|\S")
TYPOGRAPHY = str.maketrans("−–“”’∣‖", '--""\'|∥')
NEGATIONS = {"não", "nunca", "jamais", "nenhum", "nenhuma", "nem", "not", "no", "never", "none", "cannot", "nor"}
STEM_LETTERS = 5
MIN_SIMILARITY = 0.2  # below it, two statements are about different things
OTHER_NUMBER_PENALTY = 0.15  # a lecture mostly keeps the order
MIN_MIRROR_SIMILARITY = 0.8  # a paraphrase is about as close to a statement as to its opposite
# Comparing takes quadratic time, and nobody reads a longer list of differences.
MAX_COMPARED_WORDS = 400


@dataclass(frozen=True)
class KeySuggestion:
    """The closest wording in the reworded lesson, and its key. One word can reverse that, so an author confirms it."""

    statement: BlockStatement
    wording: str  # the statement's text, or its mirrored wording
    opposite: str  # the other of the two
    key: bool
    is_same: bool
    differences: list[tuple[str, str]]  # the lecture's words, and those in their place; empty if most differ
    negations_differ: bool


def suggest_key(text: str, number: str, candidates: Sequence[BlockStatement], language: str) -> KeySuggestion | None:
    """Return the suggestion for the statement with the id `number`, or None if no candidate is like it."""
    words = _words(text)

    def closeness(statement: BlockStatement) -> float:
        wordings = (pick(wording, language) for wording in (statement.text, statement.mirrored) if wording)
        penalty = 0 if statement.id == number else OTHER_NUMBER_PENALTY
        return max(_similarity(words, _words(wording)) for wording in wordings) - penalty

    statement = max(candidates, key=closeness, default=None)
    if statement is None or closeness(statement) < MIN_SIMILARITY:
        return None
    wording = pick(statement.text, language)
    opposite = pick(statement.mirrored or {}, language)
    key = statement.key
    if _matcher(words, _words(opposite)).ratio() > max(_matcher(words, _words(wording)).ratio(), MIN_MIRROR_SIMILARITY):
        wording, opposite = opposite, wording
        key = not key
    theirs = _words(wording)
    negations_differ = _is_negated(words, language) != _is_negated(theirs, language)
    return KeySuggestion(
        statement, wording, opposite, key, words == theirs, _differences(words, theirs), negations_differ
    )


def _words(text: str) -> list[str]:
    r"""Return the words and signs as they are displayed, so that $a \le b$ and \(a\leq b\) are the same."""
    return WORD_OR_SIGN.findall(plain_text(text).translate(TYPOGRAPHY).removesuffix("."))


def _similarity(yours: list[str], theirs: list[str]) -> float:
    """Return the share of the longer words' stems that both have, in any order."""
    first, second = ({word.casefold()[:STEM_LETTERS] for word in words if len(word) > 3} for words in (yours, theirs))
    return 1.0 if yours == theirs else 2 * len(first & second) / max(len(first) + len(second), 1)


def _is_negated(words: list[str], language: str) -> bool:
    negations = NEGATIONS if language == "en" else NEGATIONS - {"no"}  # in Portuguese it is "in the"
    return sum(word.casefold() in negations for word in words) % 2 == 1


def _matcher(yours: list[str], theirs: list[str]) -> SequenceMatcher[str]:
    return SequenceMatcher(None, yours[:MAX_COMPARED_WORDS], theirs[:MAX_COMPARED_WORDS], autojunk=False)


def _differences(yours: list[str], theirs: list[str]) -> list[tuple[str, str]]:
    matcher = _matcher(yours, theirs)
    if matcher.ratio() < 0.6:
        return []
    return [
        (" ".join(yours[start:end]), " ".join(theirs[first:last]))
        for change, start, end, first, last in matcher.get_opcodes()
        if change != "equal"
    ]
