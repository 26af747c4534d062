"""Keep the meaning of options that refer to each other, as "(a) and (b)" or "none of the above" do.

Moodle labels the options. Margem shows no labels, and shuffles them.
"""

import re
from string import ascii_lowercase
from typing import Any

from grading.authoring.banks import reasons

ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
# By Moodle's `answernumbering`.
LABELS = {
    "abc": tuple(ascii_lowercase),
    "ABCD": tuple(ascii_lowercase.upper()),
    "123": tuple(map(str, range(1, 27))),
    "iii": ROMAN,
    "IIII": tuple(map(str.upper, ROMAN)),
}
NOUN = r"(?:options?|answers?|choices?|letters?|opção|opções|alternativas?|respostas?|letras?)"
ABOVE = re.compile(
    r"\b(?:(?:all|none|both|any|neither) of the above|(?:todas|nenhuma)\b.{0,30}\b(?:anteriores|acima))\b", re.I
)


def with_references_kept(ask: dict[str, Any], numbering: str, changes: list[str]) -> dict[str, Any]:
    """Return a choice question with its options labelled, or in their order, if its texts rely on that."""
    options = ask["option"]
    labels = LABELS.get(numbering, ())[: len(options)]
    if len(labels) == len(options) and _refers_to_labels(ask, labels):
        changes.append(reasons.LABELLED_OPTIONS)
        labelled = [
            option | {"text": f"({label}) {option['text']}"} for label, option in zip(labels, options, strict=True)
        ]
        return ask | {"option": labelled, "shuffle": False}
    if ask["shuffle"] is not False and any(ABOVE.search(option["text"]) for option in options):
        changes.append(reasons.ORDERED_OPTIONS)
        return ask | {"shuffle": False}
    return ask


def _refers_to_labels(ask: dict[str, Any], labels: tuple[str, ...]) -> bool:
    label = f"(?:{'|'.join(labels)})"
    bracketed = rf"(?<![\w\\])\(?{label}\)"  # but not f(a)
    if len(re.findall(bracketed, ask["prompt"], re.I)) > 1:
        return False  # the prompt has a list of its own
    options = [option["text"] for option in ask["option"]]
    if all(re.match(bracketed, text, re.I) for text in options):
        return False  # they are labelled already
    named = rf"\b{NOUN} \(?{label}\b\)?(?! \w{{4}})"  # but not "answer a question"
    marked = rf"(?<![\w\\])\({label}\)"
    joined = rf"\b{label}\)?,? (?:and|or|nor|e|ou|nem) \(?{label}\b(?!\w)"
    texts = [*options, ask["explanation"], *(option["feedback"] for option in ask["option"])]
    is_alphabetic = not labels[0].isdigit()  # "1 or 2" is more often about numbers
    return any(re.search(f"{named}|{marked}", text, re.I) for text in texts) or (
        is_alphabetic and any(re.search(joined, text, re.I) for text in options)
    )
