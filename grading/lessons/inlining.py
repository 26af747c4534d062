"""Make one file of a model solution that imports its parts.

`from module import name`, where the module is not one that students may use, is replaced by the definition of that
name and of whatever it needs. So a lesson keeps one copy of a solver, and the class sees no more than it asked for.
"""

import ast
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from grading.sandbox.inside.selection import TopLevelStatement, scan, select
from grading.sandbox.libraries import DEFAULT_LIBRARIES, is_allowed_module
from grading.text import LessonError
from grading.text.problems import Problem
from grading.text.tables import read_text


def inline_imports(file: Path, libraries: Sequence[str] = DEFAULT_LIBRARIES) -> str:
    """Return the source of a trusted file, with its imports of modules that students lack replaced by definitions."""
    if not any(_must_be_inlined(step.node, libraries) for step in _steps(file)):
        return read_text(file)
    pieces = dict.fromkeys(_pieces(file, libraries, wanted=None, importers=()))
    imports = sorted(piece for piece in pieces if piece.startswith(("import ", "from ")))
    imports.sort(key=lambda piece: ("__future__" not in piece, piece.startswith("from ")))
    return "\n\n\n".join(["\n".join(imports), *(piece for piece in pieces if piece not in imports)]).strip() + "\n"


def _pieces(
    file: Path, libraries: Sequence[str], wanted: set[str] | None, importers: tuple[Path, ...]
) -> Iterator[str]:
    """Yield the source of the statements that define the wanted names (None: all), with those that they need."""
    if file in importers:
        raise LessonError([Problem(file, "", "is imported in a circle")])
    steps = _steps(file)
    if wanted is None:
        steps = [step for step in steps if step.binds or step.reads]
        wanted = {name for step in steps for name in step.binds}
    else:
        steps = select(steps, wanted)
    needed = wanted.union(*(step.reads | step.reads_later for step in steps))
    lines = read_text(file).split("\n")
    for step in steps:
        if isinstance(step.node, ast.ImportFrom) and _must_be_inlined(step.node, libraries):
            yield from _pieces(_imported_file(file, step.node), libraries, step.binds & needed, (*importers, file))
        else:
            first, last = step.lines
            yield "\n".join(lines[first - 1 : last])


def _steps(file: Path) -> list[TopLevelStatement]:
    try:
        nodes = ast.parse(read_text(file)).body
        # Unlike the sandbox, this compiles annotations: a student who pastes the solution does evaluate them.
        steps = [TopLevelStatement(node, compile(ast.Module([node], []), file, "exec")) for node in nodes]
    except SyntaxError as error:
        raise LessonError([Problem(file, f"line {error.lineno}", error.msg)]) from error
    scan(steps)
    return steps


def _must_be_inlined(statement: ast.stmt, libraries: Sequence[str]) -> bool:
    return isinstance(statement, ast.ImportFrom) and (
        statement.level > 0 or not is_allowed_module(statement.module or "", libraries)
    )


def _imported_file(importer: Path, statement: ast.ImportFrom) -> Path:
    parts = (statement.module or "").split(".")
    if statement.level:
        path = importer.parents[statement.level - 1].joinpath(*parts)
    else:
        package = find_spec(parts[0])
        path = Path(package.origin).parent.joinpath(*parts[1:]) if package and package.origin else Path(*parts)
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
