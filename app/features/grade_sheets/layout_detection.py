"""Find the header and the login columns of a sheet of grades, by looking for the course's students in it."""

from collections import Counter
from collections.abc import Sequence

from flask_babel import _

from app.core.refusal import Refusal
from app.domain.sheets.columns import best_layout
from app.domain.sheets.headings import named_columns
from app.domain.sheets.layout import MAX_GUESSED_COLUMNS, SheetLayout, contains_login
from app.domain.sheets.tables import SheetTable
from app.features.grade_sheets.student_index import StudentIndex
from grading.text import SheetRow

LOGINS = ("student_id", "email")
SEARCHED_CELLS = 20_000


def likeliest_layout(tables: Sequence[SheetTable], students: StudentIndex) -> SheetLayout:
    """Return the layout of the table in which most students are found."""
    layouts = [guessed_layout(table, students) for table in tables if table.rows and not table.is_recipients]
    if not layouts:
        raise Refusal(_("The file is empty."))

    def rank(layout: SheetLayout) -> tuple[int, int, int]:
        logins = [(field, layout.columns[field]) for field in LOGINS if field in layout.columns]
        known = sum(any(students.knows(field, row.cell(index)) for field, index in logins) for row in layout.body)
        return known, len(layout.columns), len(layout.header.cells) if layout.header else 0

    return max(layouts, key=rank)


def guessed_layout(table: SheetTable, students: StudentIndex) -> SheetLayout:
    header = best_layout(table).header
    known = _known_logins(table, students)
    if known:
        first, _field, column = known[0]
        if not (header and header.line < first.line and _could_be_header(header, column)):
            above = (row for row in reversed(table.rows) if row.line < first.line)
            header = next((row for row in above if _could_be_header(row, column) and not contains_login(row)), None)
    return layout_under(header, table, students)


def layout_under(header: SheetRow | None, table: SheetTable, students: StudentIndex) -> SheetLayout:
    """Return the layout under this header. A column with known students outranks one that only has the heading."""
    columns = named_columns(header) if header else {}
    if "login" in columns:
        columns["email"] = columns.pop("login")
    known = _known_logins(table, students)
    for field in LOGINS:
        counts = Counter(column for _row, kind, column in known if kind == field)
        if counts and columns.get(field) not in counts:
            column = counts.most_common(1)[0][0]
            columns = {other: index for other, index in columns.items() if index != column} | {field: column}
    layout = SheetLayout(table, header, columns)
    return layout if layout.has_name else layout.with_column("name", layout.unused_columns_of_kind("name"))


def _known_logins(table: SheetTable, students: StudentIndex) -> list[tuple[SheetRow, str, int]]:
    """Return the row, the field and the column of each cell that holds a student's login."""
    found = []
    searched = 0
    for row in table.rows:
        cells = row.cells[:MAX_GUESSED_COLUMNS]
        for column, cell in enumerate(cells):
            found += [(row, field, column) for field in LOGINS if students.knows(field, cell)]
        searched += len(cells)
        if searched > SEARCHED_CELLS:
            break
    return found


def _could_be_header(row: SheetRow, login_column: int) -> bool:
    return bool(row.cell(login_column)) and sum(map(bool, row.cells)) > 1
