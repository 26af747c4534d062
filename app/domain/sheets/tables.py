"""Turn a file into rows of text, whatever program saved it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from flask_babel import _

from app.core.refusal import Refusal
from app.domain.sheets.html_tables import is_web_page, page_rows
from app.domain.sheets.merged import CellRange, MergedRanges
from app.domain.sheets.recipients import recipients_in
from grading.text import (
    MAX_CELLS,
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

MAX_BYTES = 2 * 2**20
MAX_LINES = 20_000


@dataclass(frozen=True)
class SheetTable:
    rows: list[SheetRow]  # none of them empty
    sheet: str | None = None  # its name, in a workbook
    separator: str | None = None  # what split it, in a text
    is_recipients: bool = False  # each row is a name and an address, from a mail program
    merged: MergedRanges = field(default_factory=MergedRanges, compare=False)  # in an .xlsx or .xls


def tables_in(data: bytes, max_bytes: int = MAX_BYTES) -> list[SheetTable]:
    """Return the file's tables: a workbook's sheets, an HTML page's rows, or a text split by each separator in it."""
    if len(data) > max_bytes:
        raise _too_large()
    if data.startswith(WORKBOOK_SIGNATURES):
        return _workbook_tables(data)
    text = decode_text(data)
    if text and is_web_page(text):
        return [SheetTable(_html_rows(page_rows(text)))]
    if text is None or text.lstrip().lower().startswith(("%pdf", "<!doctype", "<html", "<table", "<?xml", "{\\rtf")):
        raise _unreadable()
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise _too_large()
    separators = [separator for separator in SEPARATORS if separator in text] or [","]
    tables = [SheetTable(list(csv_rows(text, separator)), separator=separator) for separator in separators]
    return tables + _recipient_tables(text)


def _too_large() -> Refusal:
    return Refusal(
        _(
            "This is too large. The limits are 2 MB, 20,000 lines and, in a spreadsheet, a million cells. Copy only "
            "the columns that are needed."
        )
    )


def _unreadable() -> Refusal:
    return Refusal(
        _("This file cannot be read as a table. Open it, and save it as .xlsx, .ods or .csv, without a password.")
    )


def _recipient_tables(text: str) -> list[SheetTable]:
    """Return a table of names and addresses if the text is mostly addresses. Each recipient gets a line number."""
    rows: list[SheetRow] = []
    for line, name, address in recipients_in(text) if "@" in text else ():
        if any(cells := [cell_text(name), cell_text(address)]):
            rows.append(SheetRow(max(line, rows[-1].line + 1) if rows else line, cells))
        if len(rows) > MAX_LINES:
            break
    if not rows or 3 * sum("@" in row.cells[1] for row in rows) < 2 * len(rows):
        return []
    if len(rows) > MAX_LINES:
        raise _too_large()
    return [SheetTable(rows, is_recipients=True)]


def _html_rows(lines: Iterable[list[str]]) -> list[SheetRow]:
    rows = []
    size = 0
    for line, raw in enumerate(lines, 1):
        size += len(raw)
        if line > MAX_LINES or size > MAX_CELLS:
            raise _too_large()
        if any(cells := [cell_text(cell) for cell in raw]):
            rows.append(SheetRow(line, cells))
    return rows


def _workbook_tables(data: bytes) -> list[SheetTable]:
    try:
        sheets = worksheets(data, MAX_LINES)
    except WorkbookTooLarge:
        raise _too_large() from None
    except WorkbookUnreadable:
        raise _unreadable() from None
    tables = []
    for sheet in sheets:
        merged = MergedRanges((CellRange(*corners) for corners in sheet.merged), sheet.height)
        tables.append(SheetTable(sheet.rows, sheet.name, merged=merged))
    return tables
