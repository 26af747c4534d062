"""Parse a submission as a notebook would run it: IPython magics and statements with syntax errors are skipped."""

import ast
import itertools
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

from grading.sandbox.inside import FILENAME
from grading.sandbox.inside.faults import Fault
from grading.sandbox.inside.syntax_errors import syntax_fault

MAX_BROKEN_PARTS = 50

_CELL_MARKER = re.compile(r"# ?(%%( |$)|In ?\[[\d ]*\]:)")
_MAGIC = re.compile(r"(\s*)(%[%A-Za-z]|!(?!=)|[\w, ]+= *[!%]|\?|[\w.]+\?\??\s*$|(pip3?|conda) install )")
_TIMED_STATEMENT = re.compile(r"(\s*)%time +(?=\S)")
_STATEMENT_START = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
_DEFINITION = re.compile(r"^(?:[ \t]*(?:def|class) +|(?=\w+ *=[^=]))(\w+)", re.MULTILINE)
_PYTHON_CELL_MAGICS = ("time", "timeit", "capture", "prun", "writefile", "file")
_COLAB_NOTICE = "# Commented out IPython magic"


@dataclass(frozen=True)
class BrokenStatement:
    first_line: int
    last_line: int
    fault: Fault
    defines: list[str]  # the names of its functions, classes and top-level variables


@dataclass
class ParsedSource:
    statements: list[ast.stmt] = field(default_factory=list)
    magics: list[tuple[int, int]] = field(default_factory=list)  # first and last lines
    broken: list[BrokenStatement] = field(default_factory=list)


def parse(source: str) -> ParsedSource:
    parsed = ParsedSource()
    lines = _restore_colab_cells(source.split("\n"))
    try:
        parsed.statements = ast.parse("\n".join(lines), FILENAME).body
    except (SyntaxError, RecursionError, MemoryError):
        starts = [number for number, line in enumerate(lines) if number and _CELL_MARKER.match(line)]
        for start, end in itertools.pairwise([0, *starts, len(lines)]):
            _parse_cell(lines[start:end], start, parsed)
    parsed.statements = [part for statement in parsed.statements for part in _unpack(statement)]
    return parsed


def _parse_cell(lines: list[str], offset: int, parsed: ParsedSource) -> None:
    """Add a cell to `parsed`, blanking what does not parse. `offset` is the number of lines before the cell."""
    code_lines = [number for number, line in enumerate(lines) if line.strip() and not line.startswith("#")]
    if not code_lines:
        return
    opening = lines[code_lines[0]]
    if opening.startswith("%%") and not opening[2:].startswith(_PYTHON_CELL_MAGICS):
        parsed.magics.append((offset + code_lines[0] + 1, offset + code_lines[-1] + 1))
        return
    if opening[0].isspace():
        lines[code_lines[0] :] = textwrap.dedent("\n".join(lines[code_lines[0] :])).split("\n")
    while len(parsed.broken) < MAX_BROKEN_PARTS:
        try:
            # Leading blank lines give the file's numbering to the nodes and to the parser's own messages.
            parsed.statements += ast.parse("\n" * offset + "\n".join(lines), FILENAME).body
            return
        except SyntaxError as error:
            index = min(max((error.lineno or 0) - offset - 1, 0), len(lines) - 1)
            if _MAGIC.match(lines[index]):
                _skip_magic(lines, index, offset, parsed)
            else:
                first, end = _statement_around(lines, index, error)
                _skip_broken(lines, first, end, offset, syntax_fault(error, lines[index], offset + index + 1), parsed)
        except (RecursionError, MemoryError) as error:
            fault = syntax_fault(error, "", offset + code_lines[0] + 1)
            _skip_broken(lines, code_lines[0], len(lines), offset, fault, parsed)


def _skip_magic(lines: list[str], index: int, offset: int, parsed: ParsedSource) -> None:
    """Blank a magic that the parser rejected. A line that it accepts, such as `% n`, may continue an expression."""
    if _TIMED_STATEMENT.match(lines[index]):
        lines[index] = _TIMED_STATEMENT.sub(r"\1", lines[index], count=1)
        return
    indent = lines[index][: len(lines[index]) - len(lines[index].lstrip())]
    lines[index] = indent + "pass" if indent else ""
    parsed.magics.append((offset + index + 1, offset + index + 1))


def _statement_around(lines: list[str], index: int, error: SyntaxError) -> tuple[int, int]:
    """Return the first line and the end of the top-level statement that is to blame."""
    starts = [number for number, line in enumerate(lines) if _STATEMENT_START.match(line)]
    # A block with no body is reported on the line of whatever follows it.
    blamed = index - 1 if error.msg.startswith("expected an indented block") and index in starts[1:] else index
    first = max((number for number in starts if number <= blamed), default=0)
    end = min((number for number in starts if number > blamed), default=len(lines))
    return (first, end) if any(lines[first:end]) else (0, len(lines))


def _skip_broken(lines: list[str], first: int, end: int, offset: int, fault: Fault, parsed: ParsedSource) -> None:
    text = "\n".join(lines[first:end]).rstrip()
    first_line = offset + first + 1
    parsed.broken.append(BrokenStatement(first_line, first_line + text.count("\n"), fault, _DEFINITION.findall(text)))
    lines[first:end] = [""] * (end - first)


def _restore_colab_cells(lines: list[str]) -> list[str]:
    """Uncomment the cells that Colab's export commented out because they begin with a magic such as %%time."""
    restored = []
    in_cell = False
    for previous, line in itertools.pairwise(["", *lines]):
        in_cell = in_cell and line.startswith("#")
        restored.append(line[2:] if in_cell else line)
        if previous.startswith(_COLAB_NOTICE) and line.removeprefix("# %%").startswith(_PYTHON_CELL_MAGICS):
            in_cell = True
    return restored


def _unpack(statement: ast.stmt) -> Iterator[ast.stmt]:
    """Split `import a, b`, so that one can fail alone, and open the cells that Jupyter's export keeps in strings."""
    match statement:
        case ast.Import(names):
            for name in names:
                yield ast.copy_location(ast.Import([name]), statement)
        case ast.ImportFrom(module, names, level):
            for name in names:
                yield ast.copy_location(ast.ImportFrom(module, [name], level), statement)
        case ast.Expr(
            ast.Call(ast.Attribute(attr="run_cell_magic"), [ast.Constant(magic), _, ast.Constant(str(cell))])
        ) if magic in _PYTHON_CELL_MAGICS:
            for inner in parse(cell).statements:
                for node in ast.walk(inner):
                    ast.copy_location(node, statement)
                yield inner
        case _:
            yield statement
