"""Find the functions of a draft's solution, and start the lines of their judges with the right arguments."""

import re
from collections.abc import Iterator, Sequence

from flask_babel import _

from app.features.editor.documents import Tables, rows_of
from grading.lessons import FORMULAS, Signature, read_signatures

_UNTOUCHED = re.compile(r"^def \w+\(.*\):\n    # .*\n    return \.\.\.(\n+|\Z)(?![ \t])", re.MULTILINE)


def judgeable_functions(tables: Tables) -> dict[str, Signature]:
    """Return the solution's functions and classes that are asked for or called, or that no other one uses."""
    wanted = [*rows_of(tables.get("functions")), *(judge["id"] for judge in rows_of(tables.get("judge")))]
    wanted += [str(example).partition("(")[0] for example in rows_of(tables.get("examples"))]
    wanted += re.findall(r"^def (\w+)_inputs\(", str(tables.get("inputs", "")), re.MULTILINE)
    found = read_signatures(str(tables.get("solution", "")))
    return {name: signature for name, signature in found.items() if signature.is_entry_point or name in wanted}


def with_skeletons(script: str, judges: Sequence[Tables], functions: dict[str, Signature]) -> str:
    """Return judge.py with a skeleton for each function that the judges lack, and with no other that is untouched."""
    script = _UNTOUCHED.sub("", script).strip("\n")
    defined = set(re.findall(r"^def (\w+)", script, re.MULTILINE))
    claimed: set[str] = set()  # a plain `cost` or `loss` belongs to the first judge that needs one
    parts = [script] if script else []
    for judge in (judge for judge in judges if judge["id"] in functions):
        arguments = functions[judge["id"]].arguments
        results = rows_of(judge.get("returns")) or functions[judge["id"]].results
        taken = dict.fromkeys(map(str, arguments if judge.get("type") == "gradient" else [*arguments, *results]))
        for name, comment in _needed(judge, defined, claimed):
            if name not in defined:
                parts.append(f"def {name}({', '.join(taken)}):\n    # {comment}\n    return ...")
    return "\n\n\n".join(parts)


def _needed(judge: Tables, defined: set[str], claimed: set[str]) -> Iterator[tuple[str, str]]:
    """Yield the name of each function that a judge needs, and a comment on what it returns."""
    for condition in rows_of(judge.get("condition")):
        yield condition["id"], _("True if the result meets the condition.")
    if plain := FORMULAS.get(str(judge.get("type"))):
        own = f"{judge['id']}_{plain}"
        name = own if own in defined or plain in claimed else plain
        claimed.add(name)
        yield name, _("The lower, the better.") if plain == "cost" else _("The number whose gradients are asked for.")
