"""Run what a student typed to try their code, as a notebook would run a cell below it."""

import ast
import pprint
from typing import Any

import numpy as np

from grading.sandbox import MAX_VALUE_CHARACTERS
from grading.sandbox.inside import FILENAME
from grading.sandbox.inside.program import StudentProgram
from grading.sandbox.inside.randomness import set_seed
from grading.sandbox.inside.remote_objects import map_leaves, unbox_numbers
from grading.sandbox.inside.stubs import Inert

# With `legacy`, a number is written as 0.5 and not as np.float64(0.5).
_PRINT_OPTIONS: dict[str, Any] = {"precision": 5, "threshold": 200, "linewidth": 60, "legacy": "1.25"}


def run_typed_call(program: StudentProgram, request: dict[str, Any]) -> str | None:
    """Return the text of the last expression's value, if it has one.

    The given values hide the file's variables of the same names, but not from the file's own functions.
    """
    names = {"np": np} | program.globals_for(request["function"]) | map_leaves(unbox_numbers, request["values"])
    # It is numbered after the file's last line, so that the grader can tell their lines apart.
    tree = ast.increment_lineno(ast.parse(request["typed"], FILENAME), program.source.count("\n") + 1)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    set_seed(request["seed"])
    exec(compile(tree, FILENAME, "exec"), names)
    if not isinstance(last, ast.Expr):
        return None
    value = eval(compile(ast.Expression(last.value), FILENAME, "eval"), names)
    if isinstance(value, Inert):
        return None
    with np.printoptions(**_PRINT_OPTIONS):
        return pprint.pformat(value, width=60, compact=True, sort_dicts=False)[: MAX_VALUE_CHARACTERS + 1]
