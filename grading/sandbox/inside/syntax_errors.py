"""Describe a syntax error, and recognise a pasted character, mixed tabs, and syntax from Python 3.12."""

import ast
import re
import sys
import unicodedata
from contextlib import suppress

from grading.sandbox.inside.faults import Fault, fault

_LOOKALIKES = str.maketrans(
    dict.fromkeys("−–—‐‑‒", "-")
    | dict.fromkeys("×·∗⋅", "*")
    | dict.fromkeys("“”„", '"')
    | dict.fromkeys("‘’′", "'")
    | dict.fromkeys("\u200b\u200c\u200d\u2060\ufeff\xad", "")
    | dict.fromkeys(map(chr, [*range(0x2000, 0x200B), 0x202F]), " ")
    | {"≤": "<=", "≥": ">=", "≠": "!=", "÷": "/", "∕": "/", "…": "...", "（": "(", "）": ")", "，": ",", "：": ":"}
)
_FIELD_WITH_QUOTES = re.compile(r"""\{[^{}]*["'\\][^{}]*\}""")
_TYPE_PARAMETERS = re.compile(r"\s*(type \w+ *[=\[]|(def|class) \w+\[)")


def syntax_fault(error: BaseException, text: str, line: int) -> Fault:
    """Return the fault for a parser's error. `text` is the source of the line that it is on."""
    if not isinstance(error, SyntaxError):
        return fault("syntax-error", [line], error="SyntaxError: too deeply nested", line=line)
    code_point = re.search(r"character.* \(?U\+(\w+)", error.msg)
    if code_point and int(code_point[1], 16) in _LOOKALIKES:
        character = f"U+{code_point[1]} ({unicodedata.name(chr(int(code_point[1], 16)))})"
        return fault("pasted-character", [line], line=line, near=character, new=text.translate(_LOOKALIKES).strip())
    if isinstance(error, TabError) or (error.msg.startswith("unindent") and re.match(r" *\t", text)):
        return fault("mixed-tabs", [line], line=line)
    if sys.version_info < (3, 12) and _needs_python_3_12(text):
        return fault("newer-python", [line], line=line, near="{}.{}".format(*sys.version_info))
    return fault("syntax-error", [line], error=f"{type(error).__name__}: {error.msg}", line=line)


def _needs_python_3_12(text: str) -> bool:
    """Return whether the line has type parameters, or parses only without the quotes inside its f-string fields."""
    if _TYPE_PARAMETERS.match(text):
        return True
    plain = _FIELD_WITH_QUOTES.sub("{0}", text).strip()
    if plain == text.strip() or not re.search(r"""\b[fF][rR]?["']""", text) or _parses(text.strip()):
        return False
    return _parses(plain)


def _parses(line: str) -> bool:
    """Return whether the line parses alone, as the head of a block, or as part of a call."""
    for whole in (line, f"{line} pass", f"f({line}\n)", f"f({line}", f"{line}\n)"):
        with suppress(SyntaxError, RecursionError, MemoryError):
            return bool(ast.parse(whole))
    return False
