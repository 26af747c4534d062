"""The layout of a table: where its header is, and which column holds what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from xlsxwriter.utility import xl_col_to_name

from app.domain.sheets import headings, remarks
from app.domain.sheets.tables import SheetTable
from grading.text import SheetRow

SAMPLE_ROWS = 40
MAX_GUESSED_COLUMNS = 200


def classify_cell(cell: str) -> str:
    """Return what the cell looks like: "email", "section", "status", "name", "student_id" or "other"."""
    if "@" in cell:
        return "email"
    if remarks.SECTION_FIRST.match(cell[:80]):
        return "section"
    if not re.search(r"\d", cell):
        return "status" if remarks.is_status(cell) else "name"
    return "other" if re.search(r"[ :,]|^\d\d?[./]\d\d?(/|$)|^\d{4}-\d\d-", cell) else "student_id"


def contains_login(row: SheetRow) -> bool:
    """Return whether some cell looks like an e-mail address or a student ID."""
    return any(re.search(r"\w@\w|^\S{0,4}\d[\d.-]{2}\S*$", cell[:300]) for cell in row.cells[:MAX_GUESSED_COLUMNS])


@dataclass(frozen=True)
class SheetLayout:
    table: SheetTable
    header: SheetRow | None
    columns: dict[str, int]  # by the keys of HEADINGS

    @cached_property
    def body(self) -> list[SheetRow]:
        return [row for row in self.table.rows if not self.header or row.line > self.header.line]

    @cached_property
    def sample(self) -> list[SheetRow]:
        """Some rows that are probably students."""
        return [row for row in self.body[: 5 * SAMPLE_ROWS] if contains_login(row)][:SAMPLE_ROWS]

    @cached_property
    def width(self) -> int:
        return max((len(row.cells) for row in self.table.rows), default=0)

    @cached_property
    def surname_first(self) -> bool:
        name = self.columns.get("name")
        return self.table.is_recipients or bool(self.header and headings.puts_surname_first(self.header, name))

    @cached_property
    def has_status_heading(self) -> bool:
        """Whether the status column is headed as one. Under "Notes", a cell may merely mention a withdrawal."""
        column = self.columns.get("status")
        return column is not None and bool(re.search("^sit|status", headings.heading_key(self.heading(column))))

    @property
    def has_name(self) -> bool:
        return bool(self.columns.keys() & {"name", "first"})

    @property
    def has_address(self) -> bool:
        return bool(self.columns.keys() & {"email", "login"})

    @property
    def has_login(self) -> bool:
        return self.has_address or "student_id" in self.columns

    @property
    def identifies_students(self) -> bool:
        return self.has_address or (self.has_name and self.has_login)

    @property
    def unused(self) -> list[int]:
        return [column for column in range(min(self.width, MAX_GUESSED_COLUMNS)) if column not in self.columns.values()]

    @property
    def ignored(self) -> list[str]:
        cells = self.header.cells if self.header else []
        return [cell for column, cell in enumerate(cells) if cell and column not in self.columns.values()]

    def heading(self, column: int) -> str:
        return self.header.cell(column) if self.header else ""

    def label(self, column: int) -> str:
        """The column's letter in a spreadsheet, and its heading."""
        return ": ".join(filter(None, (xl_col_to_name(column), self.heading(column)[:60])))

    def holds(self, kind: str, column: int) -> bool:
        """Whether most of the column's cells are of that kind, and differ from student to student."""
        cells = {cell for row in self.sample if (cell := row.cell(column)) and classify_cell(cell) == kind}
        return 2 * len(cells) > len(self.sample) and (kind != "student_id" or max(map(len, cells)) >= 4)

    def unused_columns_of_kind(self, kind: str) -> list[int]:
        columns = (column for column in self.unused if not headings.is_about_something_else(self.heading(column)))
        return [column for column in columns if self.holds(kind, column)]

    def with_column(self, field: str, columns: Sequence[int]) -> "SheetLayout":
        """Return a layout that reads the field from the first of these columns, unless the field has one already."""
        return replace(self, columns={field: columns[0]} | self.columns) if columns else self
