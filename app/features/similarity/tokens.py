"""Reduce Python to the tokens that a disguise does not change. The code is never parsed, and need not be valid."""

import keyword
from collections import defaultdict
from dataclasses import dataclass

from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, String

MAX_CHARACTERS = 50_000
ANY_NAME = "name"


@dataclass(frozen=True)
class CodeLine:
    number: int
    words: list[str]  # as written, without spaces, comments and strings
    tokens: list[str]  # the same, with every name replaced by ANY_NAME

    @property
    def text(self) -> str:
        return "".join(self.words)

    @property
    def is_declaration(self) -> bool:
        """Whether it is an import or a signature, which the statement dictates."""
        return self.words[0] in ("def", "class", "import", "from")


def code_lines(source: str) -> list[CodeLine]:
    """Return the lines that hold code."""
    # Pygments reads the "@D" of "Z@D" as a decorator.
    code = source[:MAX_CHARACTERS].replace("@", "@ ")
    words = defaultdict(list)
    tokens = defaultdict(list)
    number = 1
    for kind, text in PythonLexer(stripnl=False).get_tokens(code):
        if (word := text.strip()) not in ("", "\\", ";") and kind not in Comment and kind not in String:
            is_name = kind in Name or (kind in Keyword and not keyword.iskeyword(word.split()[0]))
            words[number].append(word)
            tokens[number].append(ANY_NAME if is_name else word)
        number += text.count("\n")
    return [CodeLine(number, words[number], tokens[number]) for number in words]
