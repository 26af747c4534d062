"""The form fields of a preview: selects for a table's layout, and hidden fields that hold the uploaded file.

The file travels in the form so that the server, and its backups, keep no personal data of a file that is only
previewed.
"""

import base64
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from flask import abort
from flask_babel import _

from app.domain.sheets.columns import HEADER_SEARCH_ROWS
from app.domain.sheets.layout import MAX_GUESSED_COLUMNS, SheetLayout
from app.domain.sheets.student_rows import cell_for
from app.domain.sheets.tables import SheetTable

CHUNK_LENGTH = 500_000  # characters; a form's field may hold a megabyte


class Select(NamedTuple):
    name: str
    label: str
    options: dict[str, str]
    chosen: str


def file_as_hidden_fields(data: bytes) -> dict[str, str]:
    """Return the file in base64, split among the hidden fields of a multipart form."""
    text = base64.b64encode(data).decode()
    starts = range(0, len(text), CHUNK_LENGTH)
    return {f"source-{index}": text[start : start + CHUNK_LENGTH] for index, start in enumerate(starts)}


def file_from_hidden_fields(form: Mapping[str, str]) -> bytes:
    chunks: list[str] = []
    while chunk := form.get(f"source-{len(chunks)}"):
        chunks.append(chunk)
    try:
        return base64.b64decode("".join(chunks), validate=True)
    except ValueError:
        abort(400)


def selected_index(value: str, below: int) -> int | None:
    """Return a select's value as a number less than `below`, or None if it is blank. Anything else is a 400."""
    if value and not (value.isdecimal() and len(value) < 9 and int(value) < below):
        abort(400)
    return int(value) if value else None


def table_selects(tables: Sequence[SheetTable], layout: SheetLayout) -> list[Select]:
    """Return the selects for the table to read, if there are several, and for its header line."""
    names = {str(number): _table_label(table) for number, table in enumerate(tables) if table.rows}
    chosen = next(str(number) for number, table in enumerate(tables) if table is layout.table)
    rows = layout.table.rows[:HEADER_SEARCH_ROWS]
    lines = {"": _("No headings")} | {
        str(row.line): f"{row.line}: {', '.join(filter(None, row.cells))[:60]}" for row in rows
    }
    header = Select("header", _("Line with the headings"), lines, str(layout.header.line) if layout.header else "")
    return [Select("table", _("Read from"), names, chosen), header] if len(names) > 1 else [header]


def column_options(layout: SheetLayout) -> dict[str, str]:
    """Return the options of a select of columns, each labelled with its heading and an example cell."""
    options = {"": "–"}
    # Nobody who goes by a chosen name is the example, which would show their other one.
    rows = [row for row in layout.sample or layout.body[:5] if not cell_for("social", row, layout)]
    for column in sorted({*range(min(layout.width, MAX_GUESSED_COLUMNS)), *layout.columns.values()}):
        example = next((row.cell(column) for row in rows if row.cell(column).strip("-")), "")
        options[str(column)] = layout.label(column) + (f" ({example[:30]})" if example else "")
    return options


def _table_label(table: SheetTable) -> str:
    separators = {
        "\t": _("Text with tabs"),
        ";": _("Text with semicolons"),
        ",": _("Text with commas"),
        "|": _("Text with vertical bars"),
    }
    return table.sheet or separators.get(table.separator or "") or _("A list of addresses")
