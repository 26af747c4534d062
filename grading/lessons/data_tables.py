"""Read a table of data as people save it. Errors are ValueErrors with a Bilingual."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from statistics import median_high
from typing import NamedTuple

from grading.lessons.data_columns import Cell, Column
from grading.text import (
    SEPARATORS,
    WORKBOOK_SIGNATURES,
    SheetRow,
    WorkbookTooLarge,
    WorkbookUnreadable,
    cell_text,
    csv_rows,
    decode_text,
    worksheets,
)
from grading.text.translation import _

MAX_BYTES = 2 * 2**20
MAX_ROWS = 50_000
MAX_COLUMNS = 1000
MAX_TITLE_ROWS = 30
_TOTALS = ("total", "totals", "totais", "total geral", "grand total", "sum", "soma", "average", "mean", "média")
_TOO_LARGE = _("is too large: a table may have 2 MB, 50,000 rows and 1,000 columns")
_UNREADABLE = _("cannot be read as a table with a header and at least two columns; save it as .csv or .xlsx")


@dataclass(frozen=True)
class DataTable:
    columns: dict[str, list[Cell]]  # each holds only numbers or only text

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*self.columns.values(), strict=True))

    def column_named(self, wanted: str) -> str:
        """Return the name of the column that is `wanted` in any letter case, or raise ValueError."""
        alike = (name for name in self.columns if _folded(name) == _folded(wanted))
        if name := wanted if wanted in self.columns else next(alike, ""):
            return name
        names = ", ".join(list(self.columns)[:30])
        raise ValueError(_("there is no column %(name)s; the columns are: %(names)s", name=wanted, names=names))


class _Layout(NamedTuple):
    header: SheetRow
    body: list[SheetRow]
    separator: str  # "" in a workbook


@lru_cache(maxsize=2)
def read_table(data: bytes, target: str = "") -> DataTable:
    """Return the table in a delimited text or a workbook. The name of its `target` helps to find the header."""
    layouts = [layout for rows, separator in _splittings(data) if (layout := _layout(rows, separator, target))]
    if not layouts:
        raise ValueError(_UNREADABLE)
    layout = next((layout for layout in layouts if _holds(layout.header, target)), layouts[0])
    if len(layout.body) > MAX_ROWS or len(layout.header.cells) > MAX_COLUMNS:
        raise ValueError(_TOO_LARGE)
    columns = _columns(layout.header, _data_rows(layout))
    marks = {mark for column in columns if column.is_numeric and len(column.marks) == 1 for mark in column.marks}
    usual_mark = marks.pop() if len(marks) == 1 else "." if layout.separator == "," else ""
    return DataTable({column.name: column.values(usual_mark) for column in columns})


def _splittings(data: bytes) -> Iterator[tuple[list[SheetRow], str]]:
    """Yield the rows of each sheet, longest first, or of the text as each separator splits it."""
    if len(data) > MAX_BYTES:
        raise ValueError(_TOO_LARGE)
    if not data.startswith(WORKBOOK_SIGNATURES):
        text = decode_text(data) or ""
        yield from ((list(csv_rows(text, separator)), separator) for separator in SEPARATORS if separator in text)
        return
    try:
        sheets = worksheets(data, MAX_ROWS)
    except WorkbookTooLarge:
        raise ValueError(_TOO_LARGE) from None
    except WorkbookUnreadable:
        raise ValueError(_UNREADABLE) from None
    yield from ((sheet.rows, "") for sheet in sorted(sheets, key=lambda sheet: -len(sheet.rows)))


def _layout(rows: list[SheetRow], separator: str, target: str) -> _Layout | None:
    """Find the header: the row with the target's name, or else the first that is as full as a usual row."""
    usual = median_high(map(_filled, rows)) if rows else 0
    top = rows[:MAX_TITLE_ROWS]
    # The header has no name for a column of row numbers.
    full = [row for row in top if _filled(row) >= max(2, usual - (not row.cells[0]))]
    named = [row for row in top if _holds(row, target) and _filled(row) >= max(2, usual / 2)]
    header = max(named, key=_filled) if named else next(iter(full), None)
    if header is None or usual < 2:
        return None
    return _Layout(header, [row for row in rows if row.line > header.line], separator)


def _data_rows(layout: _Layout) -> list[SheetRow]:
    """Return the rows under the header, without repeats of it, nor the notes and totals at the end."""
    width = max(index for index, name in enumerate(layout.header.cells, 1) if name)
    rows = [row for row in layout.body if row.cells != layout.header.cells]
    for row in rows:
        if row.has_unclosed_quote:
            raise ValueError(_("line %(line)s: a quotation mark is never closed", line=row.line))
    while rows and (_filled(rows[-1]) == 1 or _folded(next(filter(None, rows[-1].cells))).rstrip(":") in _TOTALS):
        rows.pop()
    for row in rows:
        if any(row.cells[width:]):
            raise ValueError(_("line %(line)s has more cells than the header has names", line=row.line))
    return rows


def _columns(header: SheetRow, rows: list[SheetRow]) -> list[Column]:
    """Return the columns that have a name and a value."""
    columns = [Column(name, index, rows) for index, name in enumerate(header.cells) if name]
    kept: dict[str, Column] = {}
    for column in (column for column in columns if not column.is_empty):
        if kept.setdefault(column.name, column) is not column:
            raise ValueError(_("line %(line)s: two columns are called %(name)s", line=header.line, name=column.name))
    if len(kept) < 2:
        raise ValueError(_UNREADABLE)
    return list(kept.values())


def _filled(row: SheetRow) -> int:
    return sum(map(bool, row.cells))


def _holds(row: SheetRow, name: str) -> bool:
    return bool(name) and _folded(name) in map(_folded, row.cells)


def _folded(name: str) -> str:
    return cell_text(name).casefold()
