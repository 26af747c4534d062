"""Find which column of a class list is which."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import filterfalse

from flask_babel import _

from app.core.refusal import Refusal
from app.domain.sheets import headings, remarks
from app.domain.sheets.layout import MAX_GUESSED_COLUMNS, SheetLayout, classify_cell, contains_login
from app.domain.sheets.tables import SheetTable
from grading.text import SheetRow

HEADER_SEARCH_ROWS = 60


class UnclearColumns(Refusal):
    """The file holds a table, but the user must choose its columns. `guess` is where they start from."""

    def __init__(self, message: str, guess: SheetLayout) -> None:
        super().__init__(message)
        self.guess = guess


def find_layout(tables: Sequence[SheetTable]) -> SheetLayout:
    """Return the layout of the table that holds the class list. Raises `UnclearColumns` if in doubt."""
    if not any(table.rows for table in tables):
        raise Refusal(_("The list is empty."))
    for strategy in (_by_headings, _by_form_questions, _by_recipients, _by_content):
        layouts = [_with_section_and_status(layout) for table in tables if (layout := strategy(table))]
        if len(layouts) > 1 and layouts[0].table.sheet:
            sheets = ", ".join(str(layout.table.sheet) for layout in layouts)
            message = _("Several sheets hold a list (%(sheets)s). Import one at a time.", sheets=sheets)
            raise UnclearColumns(message, layouts[0])
        if layouts:
            return max(layouts, key=lambda layout: len(layout.columns))
    guesses = [_guess(table) for table in tables if table.rows]
    guess = max(guesses, key=lambda layout: (len(layout.columns), layout.width))
    named = headings.named_columns(guess.header) if guess.header else {}
    if named.keys() & {"name", "first"}:
        message = _("No column is headed “E-mail”, “Student ID” or “Matrícula”. Students need one to sign in.")
    elif named.keys() & {"email", "login", "student_id"}:
        message = _("No column is headed “Name” or “Nome”.")
    elif guess.header and guess.sample:
        message = _("The headings on line %(line)d do not say which column is which.", line=guess.header.line)
    else:
        message = _("No header was found. Put a line such as “Name, E-mail, Student ID” above the students.")
    raise UnclearColumns(message, guess)


def _possible_headers(table: SheetTable) -> list[SheetRow]:
    rows = [] if table.is_recipients else table.rows[:HEADER_SEARCH_ROWS]
    return [row for row in rows if not any(re.search(r"\w@\w", cell) for cell in row.cells)]


def _layout_with_header(header: SheetRow, table: SheetTable) -> SheetLayout:
    """Assign columns by known headings, and then by keywords in headings whose cells fit."""
    layout = SheetLayout(table, header, headings.named_columns(header))
    for field, column in headings.hinted_columns(header):
        is_wanted = field not in layout.columns and not (field == "name" and layout.has_name)
        is_canvas_id = headings.heading_key(header.cell(column)) == "id"  # any other "ID" is taken by now
        if is_wanted and not is_canvas_id and column not in layout.columns.values() and layout.holds(field, column):
            layout = layout.with_column(field, [column])
    if layout.has_name and not layout.has_address and len(addresses := layout.unused_columns_of_kind("email")) == 1:
        layout = layout.with_column("email", addresses)
    return layout


def _by_headings(table: SheetTable) -> SheetLayout | None:
    for row in _possible_headers(table):
        named = SheetLayout(table, row, headings.named_columns(row))
        if named.has_name and named.has_login:
            return _layout_with_header(row, table)
    return None


def _likeliest_header(table: SheetTable) -> SheetLayout | None:
    """Return the layout under the row that names most columns. On a tie it is the last, since titles come first."""
    rows = [row for row in _possible_headers(table) if not contains_login(row) or headings.named_columns(row)]
    counts = {row.line: len({*headings.named_columns(row), *dict(headings.hinted_columns(row))}) for row in rows}
    header = max(reversed(rows), key=lambda row: counts[row.line], default=None)
    if header is None or not counts[header.line]:
        return None
    fields = headings.named_columns(header).keys()
    for row in rows:  # a later section's header must not hide the first one's
        is_alike = counts[row.line] == counts[header.line] and headings.named_columns(row).keys() == fields
        if is_alike and _precedes_student(row, table):
            return _layout_with_header(row, table)
    return _layout_with_header(header, table)


def _precedes_student(row: SheetRow, table: SheetTable) -> bool:
    return any(map(contains_login, table.rows[table.rows.index(row) + 1 :][:1]))


def _by_form_questions(table: SheetTable) -> SheetLayout | None:
    layout = _likeliest_header(table)
    if layout is None or not layout.identifies_students:
        return None
    if layout.has_name:
        return layout
    # Addresses alone will do, but not while the names may be in a column with an unknown heading.
    column = layout.columns.get("email", layout.columns.get("login"))
    has_addresses = any(row.cell(column).count("@") == 1 for row in layout.sample)
    return layout if has_addresses and not layout.unused_columns_of_kind("name") else None


def _by_recipients(table: SheetTable) -> SheetLayout | None:
    return SheetLayout(table, None, {"name": 0, "email": 1}) if table.is_recipients else None


def _by_content(table: SheetTable) -> SheetLayout | None:
    """Read a list with no header, if each column holds one kind of cell and no two hold the same kind."""
    columns: dict[str, int] = {}
    for row in filterfalse(_is_title, table.rows):
        kinds = {column: classify_cell(cell) for column, cell in enumerate(row.cells) if cell}
        if any(kind == "other" or columns.setdefault(kind, column) != column for column, kind in kinds.items()):
            return None
    layout = SheetLayout(table, None, columns)
    if [row.cell(columns.get("student_id")) for row in layout.sample[:2]] == ["1", "2"]:  # the rows' numbers, perhaps
        return None
    return layout if len(set(columns.values())) == len(columns) and layout.identifies_students else None


def _is_title(row: SheetRow) -> bool:
    first, *others = filter(None, row.cells)
    return not others and "@" not in first and bool(remarks.section_in_title(first) or remarks.is_remark(first))


def _with_section_and_status(layout: SheetLayout) -> SheetLayout:
    """Add a column of sections ("Turma 01") and one of statuses ("TRANCADO"), whatever their headings."""

    def holds_sections(column: int) -> bool:
        cells = [cell for row in layout.sample if (cell := row.cell(column))]
        return bool(cells) and all(classify_cell(cell) == "section" and "," not in cell for cell in cells)

    layout = layout.with_column("section", list(filter(holds_sections, layout.unused)))
    unused = set(layout.unused)
    statuses = [
        column
        for row in layout.body
        for column, cell in enumerate(row.cells[:MAX_GUESSED_COLUMNS])
        if column in unused and remarks.is_withdrawal_status(cell)
    ]
    return layout.with_column("status", statuses)


def _guess(table: SheetTable) -> SheetLayout:
    """Return a rough layout, for the user to correct."""
    layout = _likeliest_header(table)
    if layout is None:
        widths = [sum(map(bool, row.cells)) for row in table.rows[:HEADER_SEARCH_ROWS]]
        usual = Counter(widths).most_common(1)[0][0]
        first = next(row for row, width in zip(table.rows, widths, strict=False) if width >= usual)
        layout = SheetLayout(table, None if contains_login(first) else first, {})
    for kind in ("email", "student_id") if layout.has_name else ("email", "student_id", "name"):
        layout = layout.with_column(kind, layout.unused_columns_of_kind(kind))
    return _with_section_and_status(layout)


def best_layout(table: SheetTable) -> SheetLayout:
    """Return the most likely layout of one table, however doubtful."""
    try:
        return find_layout([table])
    except UnclearColumns as unclear:
        return unclear.guess
