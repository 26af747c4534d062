"""Convert Moodle's calculated questions: wildcards become drawn values, and formulas in PHP become Margem's."""

import ast
import keyword
import re
from dataclasses import replace
from decimal import ROUND_CEILING, Decimal
from typing import Any

from grading.authoring.banks import reasons
from grading.authoring.banks.entries import BankEntry, MoodleText, Unconvertible, Wildcard
from grading.questions.formulas import CONSTANTS, FUNCTIONS, MAX_CHARACTERS
from grading.text.numbers import format_number, unambiguous

MAX_SETS = 100  # as in Moodle
WILDCARD = re.compile(r"\{([^{}]{1,40})\}")
# While a text is converted, each wildcard is replaced by a token of letters and digits, which no escaping alters.
TOKEN = re.compile(r"zq(\d{1,3})qz")
SAME_FUNCTIONS = {"sqrt", "exp", "log", "log10", "abs", "min", "max", "round", "floor", "ceil", "sin", "cos", "tan"}
# By name and number of arguments.
REWRITTEN = {
    ("pi", 0): "pi",
    ("pow", 2): "({0}) ** ({1})",
    ("deg2rad", 1): "({0}) * pi / 180",
    ("rad2deg", 1): "({0}) * 180 / pi",
    ("expm1", 1): "exp({0}) - 1",
    ("log1p", 1): "log(1 + ({0}))",
    ("tanh", 1): "tanh({0})",
}
# Not ^ and %, which PHP applies to whole numbers.
OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.UAdd: "+", ast.USub: "-"}


class CalculatedQuestion:
    """Convert `entry`, whose wildcards are tokens, as a numerical question, and then call `with_drawn_values`."""

    def __init__(self, entry: BankEntry, changes: list[str]) -> None:
        if "{=" in entry.prompt.text:
            raise Unconvertible(reasons.COMPUTED_TEXT)
        self._changes = changes
        self._wildcards = entry.wildcards
        self._numbers = {wildcard.name: number for number, wildcard in enumerate(entry.wildcards)}
        self._names = _names(entry.wildcards)
        self._used: set[int] = set()
        self.entry = replace(
            entry,
            prompt=self._text(entry.prompt),
            general_feedback=self._text(entry.general_feedback),
            answers=[replace(answer, feedback=self._text(answer.feedback)) for answer in entry.answers],
        )

    def formula(self, php: str) -> str:
        """Translate a formula from PHP. Raises Unconvertible."""
        try:
            source = self._with_tokens(" ".join(php.split())).lower() if len(php) <= MAX_CHARACTERS else ""
            return unambiguous(ast.unparse(ast.parse(self._translated(ast.parse(source, mode="eval").body))))
        except (SyntaxError, ValueError, LookupError, RecursionError, MemoryError):
            raise Unconvertible(reasons.unsupported_formula(" ".join(php.split())[:80])) from None

    def with_drawn_values(self, ask: dict[str, Any]) -> dict[str, Any]:
        """Return the table with [[name]] for each token, and what each value that is used is drawn from."""
        used = {self._names[number]: self._wildcards[number] for number in sorted(self._used)}
        if stored_sets := min((len(wildcard.stored) for wildcard in used.values()), default=0):
            values = [_listed(name, wildcard.stored[: min(stored_sets, MAX_SETS)]) for name, wildcard in used.items()]
        else:
            values = [_range(name, wildcard) for name, wildcard in used.items()]
            self._changes += [reasons.FRESH_VALUES] if used else []
        return {name: self._with_names(value) for name, value in ask.items()} | {"value": values}

    def _text(self, source: MoodleText) -> MoodleText:
        if "{=" in source.text:
            self._changes.append(reasons.COMPUTED_FEEDBACK)
        return replace(source, text=self._with_tokens(source.text))

    def _with_tokens(self, text: str) -> str:
        def token(found: re.Match[str]) -> str:
            if found[1] not in self._numbers:
                return found[0]
            self._used.add(self._numbers[found[1]])
            return f"zq{self._numbers[found[1]]}qz"

        return WILDCARD.sub(token, text)

    def _with_names(self, value: Any) -> Any:
        if isinstance(value, str):
            names = dict(enumerate(self._names))
            return TOKEN.sub(lambda found: f"[[{names.get(int(found[1]), found[0])}]]", value)
        if isinstance(value, list):
            return [{name: self._with_names(inner) for name, inner in table.items()} for table in value]
        return value

    def _translated(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(value=int() | float() as value):
                return repr(value)
            case ast.Name(id=name) if found := TOKEN.fullmatch(name):
                return self._names[int(found[1])]
            case ast.UnaryOp(op=sign, operand=operand):
                return f"({OPERATORS[type(sign)]}{self._translated(operand)})"
            case ast.BinOp(left=left, op=sign, right=right):
                return f"({self._translated(left)} {OPERATORS[type(sign)]} {self._translated(right)})"
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                written = list(map(self._translated, arguments))
                if name in SAME_FUNCTIONS:
                    return f"{name}({', '.join(written)})"
                return f"({REWRITTEN[name, len(written)].format(*written)})"
        raise ValueError(node)


def _names(wildcards: list[Wildcard]) -> list[str]:
    """Return a valid name for each wildcard. Moodle's may have spaces and accents, or be those of functions."""
    names: list[str] = []
    for number, wildcard in enumerate(wildcards, 1):
        name = wildcard.name
        is_plain = re.fullmatch(r"(?!x_\d)[A-Za-z]\w{0,19}", name, re.ASCII) and not keyword.iskeyword(name)
        names.append(name if is_plain and name not in (*FUNCTIONS, *CONSTANTS, "key") else f"x_{number}")
    return names


def _listed(name: str, values: list[float]) -> dict[str, Any]:
    return {"name": name, "among": unambiguous("; ".join(map(format_number, values)))}


def _range(name: str, wildcard: Wildcard) -> dict[str, Any]:
    step = Decimal(10) ** -wildcard.decimals
    least = (Decimal(repr(wildcard.minimum)) / step).to_integral_value(ROUND_CEILING) * step
    return {"name": name, "min": float(least), "max": wildcard.maximum, "step": float(step)}
