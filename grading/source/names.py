"""Find what a top-level statement does with global names.

The students' client is served with this module, so it must run on Python 3.9 and import nothing of ours.
"""

from __future__ import annotations

import ast
import builtins
import dis
import re
from types import CodeType
from typing import NamedTuple

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
# Library calls that change how later code behaves, such as np.random.seed or sys.setrecursionlimit.
SETTER_NAME = re.compile(r"seed|set(?!_printoptions).*|update|filterwarnings|simplefilter")

# Library functions that change their first argument in place.
_IN_PLACE = re.compile(r"setattr|fill_diagonal|shuffle|copyto|place|put.*|at|heap(ify|push|pop)|insort.*")
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
_CO_NEWLOCALS = 2  # as in `inspect`: set for a function's code, and not for a class body's


class BareCall(NamedTuple):
    """A call whose result is not used, so that it may be made for its effect."""

    root: str  # `a` in `a(…)` or `a.b.c(…)`
    method: str  # `c` there, or ""
    arguments: set[str]  # the roots of its arguments
    keywords: set[str | None]


class Names:
    """The global names that a statement binds, reads and changes. They are empty until `scan` is called."""

    def __init__(self) -> None:
        self.binds: set[str] = set()
        self.reads: set[str] = set()  # as it runs
        self.reads_later: set[str] = set()  # when a function that it defines is called
        self.binds_later: set[str] = set()  # likewise
        # These three also cover the bodies of its functions, with their local names.
        self.alters: set[str] = set()  # `a.b = …`, `a[0] = …`, `np.fill_diagonal(a, 0)`
        self.calls: list[BareCall] = []
        self.called_names: set[str] = set()  # `a` in `a(…)`, whether or not the result is used

    def scan(self, statement: ast.stmt, code: CodeType) -> None:
        """Fill in the names, from a statement and its compiled code."""
        self._scan_code(code, self.binds, is_later=False)
        for node in ast.walk(statement):
            if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
                self.alters.add(root_name(node))
            elif isinstance(node, ast.keyword) and node.arg == "out":
                self.alters.add(root_name(node.value))
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                self._scan_call(node.value)
            elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                self.called_names.add(node.func.id)

    def _scan_call(self, call: ast.Call) -> None:
        root = root_name(call.func)
        method = getattr(call.func, "attr", "")
        if _IN_PLACE.fullmatch(method or root):
            self.alters.update(map(root_name, call.args[:1]))
        if method or not hasattr(builtins, root):  # other builtins only read
            keywords = {keyword.arg for keyword in call.keywords}
            self.calls.append(BareCall(root, method, set(map(root_name, call.args)), keywords))

    def _scan_code(self, code: CodeType, bound: set[str], is_later: bool) -> None:
        """Record the global names in compiled code. The compiler has already told locals from globals."""
        for instruction in dis.get_instructions(code):
            name = instruction.argval
            if instruction.opname == "STORE_NAME":
                bound.add(name)
            elif instruction.opname == "STORE_GLOBAL":
                (self.binds_later if is_later else self.binds).add(name)
            elif instruction.opname in ("LOAD_NAME", "LOAD_GLOBAL") and name not in bound:
                (self.reads_later if is_later else self.reads).add(name)
        for inner in code.co_consts:
            if isinstance(inner, CodeType):
                is_function = bool(inner.co_flags & _CO_NEWLOCALS) and inner.co_name not in _COMPREHENSIONS
                self._scan_code(inner, set(), is_later or is_function)  # a class body binds names of its own


def root_name(node: ast.expr) -> str:
    """Return `a` for an expression such as `a.b[0].c`, or else ""."""
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def first_line(statement: ast.stmt) -> int:
    """Return the number of a statement's first line, counting its decorators."""
    return min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))


def is_main_guard(node: ast.stmt) -> bool:
    """Return whether it is `if __name__ == …:`, with no `else`."""
    if not (isinstance(node, ast.If) and isinstance(node.test, ast.Compare)) or node.orelse:
        return False
    sides = (node.test.left, *node.test.comparators)
    return isinstance(node.test.ops[0], ast.Eq) and "__name__" in map(root_name, sides)
