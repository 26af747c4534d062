"""Read a class list: who is on it, who is left out, and which lines are wrong. It needs no database."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from flask_babel import _

from app.core.refusal import Refusal
from app.domain.courses.members.enrolment import folded
from app.domain.sheets import remarks
from app.domain.sheets.columns import find_layout
from app.domain.sheets.headings import heading_key
from app.domain.sheets.layout import SheetLayout
from app.domain.sheets.student_rows import BadRow, ListedStudent, cell_for, read_name, read_student, withdrawal_status
from app.domain.sheets.tables import tables_in
from grading.text import SheetRow

MAX_STUDENTS = 5000
TITLE_CELLS = 8
IDENTITY = ("name", "first", "last", "email", "login", "student_id")


class LineProblem(NamedTuple):
    line: int
    message: str


class LeftOut(NamedTuple):
    line: int
    name: str
    reason: str
    has_left: bool = False  # the list says that they have left the course


@dataclass
class ClassList:
    layout: SheetLayout
    students: list[ListedStudent] = field(default_factory=list)
    problems: list[LineProblem] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    skipped_lines: list[int] = field(default_factory=list)  # under the header, and about no student
    numeric_ids: bool = False  # a spreadsheet stored them as numbers, which have no leading zeros

    @property
    def has_sections(self) -> bool:
        """Whether the students are in more than one section."""
        return len({student.section for student in self.students}) > 1

    @property
    def possible_id_columns(self) -> list[str]:
        """Unused columns that look like student IDs, in a list that seems to have none."""
        if "student_id" in self.layout.columns or self.layout.surname_first:  # Canvas's own ID is no student ID
            return []
        return [self.layout.label(column) for column in self.layout.unused_columns_of_kind("student_id")]


def read_class_list(data: bytes) -> ClassList:
    """Read a file, finding its columns automatically. Raises `Refusal` if it is no class list at all."""
    return read_rows(find_layout(tables_in(data)))


def read_rows(layout: SheetLayout) -> ClassList:
    if not layout.identifies_students:
        raise Refusal(_("Choose the column with the e-mail addresses, or those with the names and student IDs."))
    if len(set(layout.columns.values())) < len(layout.columns):
        raise Refusal(_("One column is chosen for two things."))
    reader = _Reader(layout)
    for row in layout.table.rows:
        reader.read_row(row)
        if len(reader.found.students) > MAX_STUDENTS:
            raise Refusal(_("A class list can have at most 5,000 students."))
    if not (reader.found.students or reader.found.problems or reader.found.left_out):
        raise Refusal(_("The list has a header but no students."))
    reader.found.left_out.sort()
    return reader.found


class _Reader:
    def __init__(self, layout: SheetLayout) -> None:
        self.found = ClassList(layout)
        self.layout = layout
        self.first_line = layout.header.line + 1 if layout.header else 0
        self.headings = {heading_key(cell) for cell in layout.header.cells if cell} if layout.header else set()
        self.section: str | None = None  # by the last title
        self.block_status = ""  # under a title such as "Trancados"
        self.index_by_login: dict[tuple[str, str], int] = {}  # into `found.students`

    def read_row(self, row: SheetRow) -> None:
        if row.line < self.first_line:
            self._read_title(row)
        elif self._repeats_header(row) or (_could_be_title(row, self.layout) and self._read_title(row)):
            return
        elif _is_about_no_student(row, self.layout):
            self.found.skipped_lines.append(row.line)
        else:
            try:
                self._read_student(row)
            except BadRow as bad:
                self.found.problems.append(LineProblem(row.line, str(bad)))

    def _read_title(self, row: SheetRow) -> bool:
        """If the row is a title, remember the section or status that it gives the rows below, and return True."""
        if self.layout.header is row:
            return False
        cells = [cell for cell in row.cells if cell][:TITLE_CELLS]
        labelled = [f"{label} {value}" for label, value in pairwise(cells) if label.endswith(":") or " " not in label]
        if len(cells) == 1 and remarks.is_status(cells[0]):
            self.block_status = cells[0] if remarks.is_withdrawal_status(cells[0]) else ""
        elif section := next(filter(None, map(remarks.section_in_title, cells + labelled)), None):
            self.section = section
            self.block_status = ""
        else:
            return False
        return True

    def _repeats_header(self, row: SheetRow) -> bool:
        """Return whether the row is the header again. If so, adopt its order of columns, which may differ."""
        if not self.headings or any(heading_key(cell) not in self.headings for cell in row.cells if cell):
            return False
        first = self.found.layout
        keys = [cell and heading_key(cell) for cell in row.cells]
        wanted = {name: key for name, column in first.columns.items() if (key := heading_key(first.heading(column)))}
        if not wanted or not set(wanted.values()) <= set(keys):
            return False
        if first.header and row.cells == first.header.cells:
            self.layout = first
        else:
            columns = first.columns | {name: keys.index(key) for name, key in wanted.items()}
            self.layout = replace(first, header=row, columns=columns)
        return True

    def _read_student(self, row: SheetRow) -> None:
        _require_aligned(row, self.layout)
        if status := withdrawal_status(row, self.layout) or self.block_status:
            who = read_name(row, self.layout) or cell_for("email", row, self.layout)
            self.found.left_out.append(LeftOut(row.line, who[:120], status[:80], has_left=True))
            return
        self._add(read_student(row, self.layout, self.section))
        self.found.numeric_ids |= self.layout.columns.get("student_id") in row.numeric

    def _add(self, student: ListedStudent) -> None:
        """Add the student, skip a duplicate, or replace an earlier row. Two people with one login are a `BadRow`."""
        students = self.found.students
        index = len(students)
        for login in _logins(student):
            if (earlier_index := self.index_by_login.get(login)) is None or earlier_index == index:
                continue
            earlier = students[earlier_index]
            is_new_answer = "sent_at" in self.layout.columns and student.section != earlier.section
            if _is_duplicate(student, earlier) and not is_new_answer:
                reason = _("Already on line %(line)d", line=earlier.line)
                self.found.left_out.append(LeftOut(student.line, student.name, reason))
                return
            if index < len(students) or not self._replaces(student, earlier):
                raise BadRow(
                    _("“%(value)s” is also on line %(line)d, with other details.", value=login[1], line=earlier.line)
                )
            index = earlier_index
        if index < len(students):
            earlier = students[index]
            if earlier.listed_name:
                reason = _("Sent again on line %(line)d", line=student.line)
                self.found.left_out.append(LeftOut(earlier.line, earlier.name, reason))
            for login in _logins(earlier):
                del self.index_by_login[login]
        students[index : index + 1] = [student]
        self.index_by_login.update(dict.fromkeys(_logins(student), index))

    def _replaces(self, student: ListedStudent, earlier: ListedStudent) -> bool:
        """Return whether the row corrects the earlier one: a form's second answer, or a recipient now with a name."""
        if self.layout.table.is_recipients:
            return not earlier.listed_name
        same_address = bool(student.email) and student.email == earlier.email
        return "sent_at" in self.layout.columns and (same_address or folded(student.name) == folded(earlier.name))


def _logins(student: ListedStudent) -> list[tuple[str, str]]:
    return [(kind, value.lower()) for kind, value in student.details.items() if value and kind != "name"]


def _is_duplicate(student: ListedStudent, earlier: ListedStudent) -> bool:
    same_name = not student.listed_name or folded(student.name) == folded(earlier.name)
    return same_name and _logins(student) == _logins(earlier)


def _could_be_title(row: SheetRow, layout: SheetLayout) -> bool:
    first, *others = filter(None, row.cells)
    if row.has_unclosed_quote or any("@" in cell for cell in row.cells):
        return False
    has_id = re.fullmatch(r"\S*\d{4}\S*", cell_for("student_id", row, layout)[:60])
    return not others or first.endswith(":") or (read_name(row, layout) in ("", first) and not has_id)


def _is_about_no_student(row: SheetRow, layout: SheetLayout) -> bool:
    fields = [name for name in IDENTITY if name in layout.columns]
    used = [cell_for(name, row, layout) for name in fields]
    if row.has_unclosed_quote or any("@" in cell for cell in row.cells):
        return False
    if layout.header and used == [cell_for(name, layout.header, layout) for name in fields]:
        return True
    name = read_name(row, layout)
    logins = (cell_for("student_id", row, layout), cell_for("login", row, layout))
    if name and any(re.fullmatch(r"\d{4,}|#\S+", login) for login in logins):
        return False
    # Canvas writes notes about its grade columns in a row with no name.
    return any(map(remarks.is_remark, (next(filter(None, row.cells)), name))) or not (any(used) or row.cells[0])


def _require_aligned(row: SheetRow, layout: SheetLayout) -> None:
    if row.has_unclosed_quote:
        raise BadRow(_("A quotation mark opens here and does not close on this line."))
    if layout.table.separator and layout.header and any(row.cells[len(layout.header.cells) :]):
        raise BadRow(_("It has more cells than the header. Put quotation marks around a name that has a comma."))
