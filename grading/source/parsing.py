"""Parse source as a notebook would run it: IPython magics and statements with syntax errors are skipped."""

import ast
import itertools
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

from grading.source.names import DEFINITIONS

MAX_BROKEN_PARTS = 50

_CELL_MARKER = re.compile(r"# ?(%%( |$)|In ?\[[\d ]*\]:)")
_MAGIC = re.compile(r"(\s*)(%[%A-Za-z]|!(?!=)|[\w, ]+= *[!%]|\?|[\w.]+\?\??\s*$|(pip3?|conda) install )")
_TIMED_STATEMENT = re.compile(r"(\s*)%time +(?=\S)")
_STATEMENT_START = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
# What a statement that does not parse was meant to bind.
_DEFINITION = re.compile(r"^[ \t]*(?:def|class) +(\w+)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"(?:^(?=\w+ *=[^=])|\bimport +(?:[\w.]+ +as +)?)(\w+)", re.MULTILINE)
_PYTHON_CELL_MAGICS = ("time", "timeit", "capture", "prun", "writefile", "file")
_COLAB_NOTICE = "# Commented out IPython magic"

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass(frozen=True)
class BrokenStatement:
    first_line: int
    last_line: int
    error: BaseException
    error_line: int
    error_text: str  # of that line
    defines: list[str]  # the names of its functions and classes
    assigns: list[str]  # or imports


@dataclass
class ParsedSource:
    statements: list[ast.stmt] = field(default_factory=list)
    magics: list[tuple[int, int]] = field(default_factory=list)  # first and last lines
    broken: list[BrokenStatement] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # as they were parsed

    @property
    def definitions(self) -> list[Definition]:
        return [statement for statement in self.statements if isinstance(statement, DEFINITIONS)]

    def text_of(self, node: ast.stmt | ast.expr) -> str:
        """Return a node's source. Unlike `ast.get_source_segment`, it does not split the whole source each time."""
        lines = [line.encode() for line in self.lines[node.lineno - 1 : node.end_lineno]] or [b""]
        lines[-1] = lines[-1][: node.end_col_offset]
        return b"\n".join(lines)[node.col_offset :].decode(errors="replace")


def parse(source: str) -> ParsedSource:
    parsed = ParsedSource()
    lines = _restore_colab_cells(source.split("\n"))
    try:
        parsed.statements = ast.parse("\n".join(lines)).body
        parsed.lines = lines
    except (SyntaxError, RecursionError, MemoryError):
        starts = [number for number, line in enumerate(lines) if number and _CELL_MARKER.match(line)]
        for start, end in itertools.pairwise([0, *starts, len(lines)]):
            cell = lines[start:end]
            _parse_cell(cell, start, parsed)
            parsed.lines += cell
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
    while True:
        try:
            # Leading blank lines give the file's numbering to the nodes and to the parser's own messages.
            parsed.statements += ast.parse("\n" * offset + "\n".join(lines)).body
            return
        except SyntaxError as error:
            index = min(max((error.lineno or 0) - offset - 1, 0), len(lines) - 1)
            if _MAGIC.match(lines[index]):
                _skip_magic(lines, index, offset, parsed)
            else:
                first, end = _statement_around(lines, index, error)
                if len(parsed.broken) >= MAX_BROKEN_PARTS:  # give up on the rest of the cell
                    end = len(lines)
                _skip_broken(lines, first, end, offset, (error, index), parsed)
        except (RecursionError, MemoryError) as error:
            _skip_broken(lines, code_lines[0], len(lines), offset, (error, code_lines[0]), parsed)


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


def _skip_broken(
    lines: list[str], first: int, end: int, offset: int, cause: tuple[BaseException, int], parsed: ParsedSource
) -> None:
    """Blank a statement and record it. `cause` is the error, with the index of its line."""
    error, index = cause
    text = "\n".join(lines[first:end]).rstrip()
    first_line = offset + first + 1
    last_line = first_line + text.count("\n")
    names = _DEFINITION.findall(text), _ASSIGNMENT.findall(text)
    parsed.broken.append(BrokenStatement(first_line, last_line, error, offset + index + 1, lines[index], *names))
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


def is_stub(node: ast.stmt) -> bool:
    """Whether it is a function whose body is only a placeholder."""
    return isinstance(node, ast.FunctionDef) and all(map(_is_placeholder, node.body))


def _is_placeholder(statement: ast.stmt) -> bool:
    match statement:
        case ast.Raise(ast.Name(name) | ast.Call(ast.Name(name))):
            return name == "NotImplementedError"
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
    return False


def walk_outside_definitions(statement: ast.stmt) -> Iterator[ast.AST]:
    """Yield a statement and those in its blocks, in order, without entering functions or classes."""
    waiting: list[ast.AST] = [statement]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, DEFINITIONS):
            waiting += reversed([child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)])


def names_in(tree: ast.AST, context: type[ast.expr_context] = ast.Load) -> list[str]:
    """Return the names that are read in a tree, or with `ast.Store` assigned, in the order of the source."""
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, context)]
    return [node.id for node in sorted(names, key=lambda node: (node.lineno, node.col_offset))]
