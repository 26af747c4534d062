"""Tell a call that may change a global from one that only shows it, so that plotting never alters the code sent."""

from __future__ import annotations

import ast
import inspect
import re
from pathlib import Path
from typing import Any

from grading.source import BareCall, Names, root_name

from .history import CellStatement
from .local_files import find_local_module

READING_METHOD = re.compile(r"(plot|show|draw|print|display|predict).*|hist|scatter|score|keys|items|values")
CHANGING_ARRAY_METHODS = ("sort", "fill", "resize", "put", "partition", "itemset", "insert", "pop", "update")


def changed_by(call: BareCall, values: dict[str, Any], latest: dict[str, CellStatement]) -> set[str]:
    """Return the names whose objects a call may change. `latest` has the statement that last bound each name."""
    value = values.get(call.root)
    changed = {call.root} if call.method and _changes_its_object(call, value) else set()
    node = latest[call.root].node if call.root in latest else None
    if isinstance(node, ast.FunctionDef):
        changes_arguments = _changes_its_parameters(node, latest[call.root])
    else:
        changes_arguments = _is_students(value) and not READING_METHOD.fullmatch(call.method)
    return changed | call.arguments if changes_arguments else changed


def _changes_its_object(call: BareCall, value: object) -> bool:
    if hasattr(value, "__array__"):  # NumPy's and pandas' methods return their result, but for a few
        return call.method in CHANGING_ARRAY_METHODS or "inplace" in call.keywords
    return not READING_METHOD.fullmatch(call.method)


def _is_students(value: object) -> bool:
    """Return whether a module, function or object comes from the student's own code, and not from a library."""
    module = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
    return module == "__main__" or find_local_module(module, Path()) is not None


def _changes_its_parameters(function: ast.FunctionDef, names: Names) -> bool:
    given = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    changed = set(names.alters)
    for node in ast.walk(function):
        if isinstance(node, ast.AugAssign):
            changed.add(root_name(node.target))
        elif isinstance(node, ast.Assign) and root_name(node.value) in given:  # another name for a part of one
            given.update(map(root_name, node.targets))
        elif isinstance(node, ast.For) and root_name(node.iter) in given:
            given.add(root_name(node.target))
    for call in names.calls:
        if not call.method and call.root != "display":
            changed |= call.arguments
        elif not READING_METHOD.fullmatch(call.method):
            changed.add(call.root)
    return bool((given & changed) - {""})
