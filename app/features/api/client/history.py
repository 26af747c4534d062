"""Split the cells that a notebook's kernel has run into statements."""

from __future__ import annotations

import ast
import inspect
import linecache
import re
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from grading.source import DEFINITIONS, SETTER_NAME, Names, first_line, is_main_guard, root_name

from .local_files import find_local_module, read_python

MAGIC_CALLS = ("get_ipython().run_cell_magic", "get_ipython().run_line_magic")
MAGICS_THAT_RUN_CODE = ("time", "capture", "prun", "run")


class CellStatement(Names):
    """A top-level statement of a cell that was run, and what it does with global names."""

    def __init__(self, cell: int, line: int, text: str, node: ast.stmt | None) -> None:
        """With no node, `text` is a whole cell that has a syntax error."""
        super().__init__()
        self.cell = cell
        self.line = line
        self.text = text
        self.node = node
        self.changes: set[str] = set()  # the globals that running it may change: `Notebook` fills this in
        if node is None:  # `ast` cannot read it, so guess from the starts of its lines
            self.binds = set(re.findall(r"^(?:def +|class +|(?=\w+ *=))(\w+)", text, re.MULTILINE))
            return
        self.scan(node, compile(ast.Module([node], []), "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True))
        if isinstance(node, ast.Delete):
            self.binds = {target.id for target in node.targets if isinstance(target, ast.Name)}

    @property
    def replaces(self) -> bool:
        """Whether it certainly discards the old values of the names that it binds. `import a.b` only adds to `a`."""
        if isinstance(self.node, ast.Import):
            return all(alias.asname or "." not in alias.name for alias in self.node.names)
        return isinstance(self.node, (*DEFINITIONS, ast.ImportFrom, ast.Assign, ast.AnnAssign, ast.Delete))

    @property
    def setting(self) -> str:
        """The name that it configures, as in `np.random.seed(0)` or `solvers.options["abstol"] = 1e-9`."""
        if isinstance(self.node, ast.Expr) and isinstance(self.node.value, ast.Call):
            function = self.node.value.func
            return root_name(function) if SETTER_NAME.fullmatch(getattr(function, "attr", "")) else ""
        return min(self.alters & self.reads, default="") if isinstance(self.node, ast.Assign) else ""

    def produced(self, name: str, value: object, earlier: Sequence[CellStatement]) -> bool:
        """Return whether this statement gave `name` its value. It did not if its cell stopped above it."""
        if isinstance(self.node, ast.Assign) and isinstance(value, (int, float, str)):
            same = [
                statement
                for statement in (*earlier, self)
                if name in statement.binds and statement.literal == repr(value)
            ]
            return not (self.literal and same) or self in same
        if not isinstance(self.node, DEFINITIONS):
            return self.node is not None
        for member in vars(value).values() if isinstance(value, type) else [value]:
            function = inspect.unwrap(member) if inspect.isfunction(member) else getattr(member, "__wrapped__", None)
            if inspect.isfunction(function) and function.__qualname__.partition(".")[0] == name:
                cell = "".join(linecache.getlines(function.__code__.co_filename))
                with suppress(SyntaxError):
                    return not cell or ast.dump(self.node) in map(ast.dump, ast.parse(cell).body)
        return True

    @property
    def literal(self) -> str:
        """The `repr` of the constant that it assigns to a name, or "" if it does anything else."""
        with suppress(ValueError, TypeError):
            if isinstance(self.node, ast.Assign) and isinstance(self.node.targets[0], ast.Name):
                return repr(ast.literal_eval(self.node.value))
        return ""


def magic_arguments(node: ast.stmt) -> list[str]:
    """Return the name and arguments of a magic that runs code, such as `%%time`, or [] for any other statement."""
    if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)):
        return []
    if ast.unparse(node.value.func) not in MAGIC_CALLS:
        return []
    arguments = [argument.value for argument in node.value.args if isinstance(argument, ast.Constant)]
    return list(map(str, arguments)) if len(arguments) > 1 and arguments[0] in MAGICS_THAT_RUN_CODE else []


def statement_text(node: ast.stmt, python: str) -> tuple[int, str]:
    """Return a statement's first line number and its text. A definition includes the comments just above it."""
    lines = python.split("\n")
    first = first_line(node)
    while isinstance(node, DEFINITIONS) and first > 1:
        above = lines[first - 2]
        if not above.startswith("#") or above.startswith(("#%%", "# %%")):
            break
        first -= 1
    if hasattr(node, "body"):
        return first, "\n".join(lines[first - 1 : node.end_lineno])
    return first, ast.get_source_segment(python, node) or ""


def statements_in(shell: Any, cell: int, typed: str, python: str, offset: int = 0) -> list[CellStatement]:
    """Split a cell into statements, looking inside the magics that run code.

    `python` is IPython's translation of what was `typed`: it has calls for magics, and no blank lines on top.
    """
    offset += typed[: len(typed) - len(typed.lstrip())].count("\n")
    python = python.replace("\r\n", "\n").replace("\r", "\n")
    found = []
    try:
        for node in ast.parse(python).body:
            if magic := magic_arguments(node):
                name, *options, body = magic
                if name == "run":
                    scripts = [Path(word).stem for word in shlex.split(body, posix=False) if word[0] != "-"]
                    body = f"from {scripts[0]} import *" if scripts else ""
                # Only a cell magic has options, and its body starts on the next line.
                body_offset = offset + node.lineno - 1 + len(options)
                found += statements_in(shell, cell, body, shell.transform_cell(body), body_offset)
            elif not is_main_guard(node):  # the grader skips that
                first, text = statement_text(node, python)
                found.append(CellStatement(cell, offset + first, text, node))
    except (SyntaxError, ValueError, RecursionError):
        return [CellStatement(cell, 1, python, None)]
    return found


def starred_names(module: str) -> set[str]:
    """Return the names that `from module import *` binds."""
    if path := find_local_module(module, Path()):
        with suppress(SyntaxError):
            nodes = ast.parse(read_python(path)).body
            return {name for node in nodes for name in CellStatement(0, 0, "", node).binds}
    loaded = vars(sys.modules.get(module, ModuleType("")))
    return set(loaded.get("__all__") or (name for name in loaded if name[0] != "_"))
