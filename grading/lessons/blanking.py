"""Make a starter from a model solution: its imports, and the signatures and docstrings that students must fill in."""

import ast
import io
import re
import tokenize
from collections.abc import Collection

from grading.source.names import DEFINITIONS, IMPORTS
from grading.source.parsing import Definition, ParsedSource, names_in

_INDENT = "    "
_PLAIN_DECORATOR = re.compile(r"(?:dataclasses\.)?(?:dataclass|property|staticmethod|classmethod)\b")


def make_starter(solution: ParsedSource, functions: Collection[str], members: Collection[str]) -> str:
    """Return the solution with the bodies of `functions` removed.

    A class keeps its special methods and `members`. A helper or a constant stays only if a signature needs it.
    """
    required = [node for node in solution.definitions if node.name in functions]
    classes = [node for node in required if isinstance(node, ast.ClassDef)]
    methods = [method for cls in classes for method in cls.body if _is_required(method, members)]
    wanted = set(functions).union(*map(_names_in_signature, [*required, *methods]))
    imports = (solution.text_of(node) for node in solution.statements if isinstance(node, IMPORTS))
    parts = ["\n".join(dict.fromkeys(imports))]
    for node in solution.statements:
        if isinstance(node, DEFINITIONS) and node.name in wanted:
            parts.append("\n".join(_stub(solution, node, members)))
        elif isinstance(node, ast.Assign | ast.AnnAssign) and wanted.intersection(names_in(node, ast.Store)):
            parts.append(solution.text_of(node))
    return "\n\n\n".join(filter(None, parts)) + "\n"


def _names_in_signature(definition: ast.stmt) -> list[str]:
    """Return the names in a class's bases, or in a function's defaults and annotations."""
    outside = [*getattr(definition, "body", ()), *getattr(definition, "decorator_list", ())]
    return [name for part in ast.iter_child_nodes(definition) if part not in outside for name in names_in(part)]


def _is_required(member: ast.stmt, members: Collection[str]) -> bool:
    return isinstance(member, DEFINITIONS) and (member.name in members or member.name.startswith("__"))


def _stub(solution: ParsedSource, definition: Definition, members: Collection[str], depth: int = 0) -> list[str]:
    """Return the lines of a function or class with only its plain decorators, signatures, docstrings and fields."""
    indent = _INDENT * (depth + 1)
    body = [] if ast.get_docstring(definition) is None else [indent + solution.text_of(definition.body[0])]
    if isinstance(definition, ast.ClassDef) and not depth:
        for member in definition.body:
            if isinstance(member, DEFINITIONS) and _is_required(member, members):
                if body:
                    body.append("")
                body += _stub(solution, member, members, depth=1)
            elif isinstance(member, ast.AnnAssign):
                body.append(indent + solution.text_of(member))
    else:
        body.append(indent + "raise NotImplementedError")
    decorators = [
        f"@{text}" for text in map(solution.text_of, definition.decorator_list) if _PLAIN_DECORATOR.match(text)
    ]
    head = [_INDENT * depth + line for line in (*decorators, _signature(solution.text_of(definition)))]
    return head + (body or [indent + "pass"])


def _signature(definition: str) -> str:
    """Return a definition's text up to the colon that opens its body, whose place the syntax tree does not record."""
    depth = 0
    for token in tokenize.generate_tokens(io.StringIO(definition).readline):
        if token.type == tokenize.OP:
            depth += (token.string in "([{") - (token.string in ")]}")
            if token.string == ":" and not depth:
                break
    line, column = token.end
    *above, last = definition.split("\n")[:line]
    return "\n".join([*above, last[:column]])
