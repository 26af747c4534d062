"""Split a delimited text or a workbook into rows of text."""

import csv
import io
import json
import re
import subprocess
import sys
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from grading.text import workbook_reader

SEPARATORS = "\t;,|"
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")


class WorkbookTooLarge(Exception):
    """Reading the workbook takes too much time or memory."""


class WorkbookUnreadable(Exception):
    """The file is damaged, has a password, or is no workbook."""


class SheetRow(NamedTuple):
    line: int
    cells: list[str]
    numeric: frozenset[int] = frozenset()  # the columns that a workbook stores as numbers
    has_unclosed_quote: bool = False  # a quotation mark has swallowed the lines after it

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


class Worksheet(NamedTuple):
    name: str
    rows: list[SheetRow]  # none of them empty
    height: int  # with the empty rows
    merged: list[list[int]]  # each range's first row and column, and its last


def cell_text(cell: object) -> str:
    """Return a cell as text, without invisible characters or surplus space."""
    text = str(int(cell)) if isinstance(cell, float) and cell.is_integer() and cell < 1e15 else str(cell)
    return text and " ".join(unicodedata.normalize("NFC", INVISIBLE.sub("", text)).split())


def csv_rows(text: str, separator: str) -> Iterator[SheetRow]:
    """Yield the rows that are not empty."""
    reader = csv.reader(io.StringIO(text.lstrip("\ufeff"), newline=""), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for raw in reader:
            if any(cells := [cell_text(cell) for cell in raw]):
                swallowed = (cell for cell in raw if "\n" in cell.strip() or "\r" in cell.strip())
                has_unclosed_quote = any(cell.count(separator) >= max(1, len(raw) - 1) for cell in swallowed)
                yield SheetRow(line, cells, has_unclosed_quote=has_unclosed_quote)
            line = reader.line_num + 1
    except csv.Error:  # a cell without end
        yield SheetRow(line, ['"'], has_unclosed_quote=True)


def worksheets(data: bytes, max_rows: int) -> list[Worksheet]:
    """Return a workbook's visible sheets, or raise WorkbookTooLarge or WorkbookUnreadable."""
    command = [sys.executable, "-P", workbook_reader.__file__]
    try:
        process = subprocess.run(command, input=data, capture_output=True, timeout=60, check=False)
    except subprocess.TimeoutExpired:
        raise WorkbookTooLarge from None
    if process.returncode < 0 or process.returncode == workbook_reader.TOO_LARGE or b"MemoryError" in process.stderr:
        raise WorkbookTooLarge
    if process.returncode:
        raise WorkbookUnreadable
    sheets = []
    for name, sheet in json.loads(process.stdout).items():
        rows = []
        for line, raw in enumerate(sheet["lines"], 1):
            if any(cells := [cell_text(cell) for cell in raw]):
                numeric = frozenset(column for column, cell in enumerate(raw) if not isinstance(cell, str))
                rows.append(SheetRow(line, cells, numeric))
            if len(rows) > max_rows:
                raise WorkbookTooLarge
        sheets.append(Worksheet(name, rows, len(sheet["lines"]), sheet["merged"]))
    return sheets
