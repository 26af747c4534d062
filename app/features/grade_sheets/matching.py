"""Match the rows of a sheet with the course's students, and list who is missing on either side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from flask_babel import _

from app.domain.courses.members.enrolment import folded
from app.domain.identity.models import User
from app.domain.sheets import remarks
from app.domain.sheets.headings import heading_key, named_columns
from app.domain.sheets.layout import SheetLayout
from app.domain.sheets.student_rows import BadRow, cell_for, read_name
from app.features.grade_sheets.layout_detection import LOGINS
from app.features.grade_sheets.student_index import StudentIndex
from grading.text import SheetRow

PARTICLES = {"de", "da", "do", "das", "dos", "e"}


class StudentMatch(NamedTuple):
    row: SheetRow
    student: User


class UnmatchedRow(NamedTuple):
    line: int
    who: str
    reason: str
    namesake: User | None = None


@dataclass
class SheetMatches:
    matches: list[StudentMatch] = field(default_factory=list)
    unmatched: list[UnmatchedRow] = field(default_factory=list)  # in the sheet only
    missing: list[User] = field(default_factory=list)  # in the course only
    # The matches whose name in the sheet has no word in common with the student's, each with that name.
    other_names: list[tuple[StudentMatch, str]] = field(default_factory=list)
    next_header: SheetRow | None = None  # where other columns begin, and reading stopped


def match_students(layout: SheetLayout, students: Sequence[User], left_out: Mapping[int, str]) -> SheetMatches:
    """Match rows by ID or address. `left_out` has, by user id, the reason to ignore some of the students."""
    matching = SheetMatches()
    index = StudentIndex(students)
    for row in layout.body:
        if _is_header(row):
            if layout.header and _headings(row) == _headings(layout.header):
                continue
            matching.next_header = row
            break
        name = read_name(row, layout)[:120]
        logins = {kind: cell for kind in LOGINS if (cell := cell_for(kind, row, layout))}
        try:
            student = _find_student(row, layout, logins, index)
            if student.id in left_out:
                raise BadRow(left_out[student.id])
        except BadRow as bad:
            if row.has_unclosed_quote or _is_about_someone(row, name, logins):
                who = " · ".join(filter(None, (name, *logins.values())))
                matching.unmatched.append(UnmatchedRow(row.line, who[:200], str(bad)))
            continue
        matching.matches.append(StudentMatch(row, student))
        if name and not _words(name) & _words(student.name):
            matching.other_names.append((matching.matches[-1], name))
    found = {match.student.id for match in matching.matches}
    matching.missing = [student for student in students if student.id not in found and student.id not in left_out]
    by_name = {folded(student.name): student for student in matching.missing}
    matching.unmatched = [
        unmatched._replace(namesake=by_name.get(folded(unmatched.who.partition(" · ")[0])))
        for unmatched in matching.unmatched
    ]
    return matching


def _find_student(row: SheetRow, layout: SheetLayout, logins: Mapping[str, str], index: StudentIndex) -> User:
    if row.has_unclosed_quote:
        raise BadRow(_("A quotation mark opens here and does not close on this line."))
    if layout.table.separator and layout.header and any(row.cells[len(layout.header.cells) :]):
        raise BadRow(_("It has more cells than the header. Put quotation marks around a name or grade with a comma."))
    found = set()
    error = None
    for kind, cell in logins.items():
        try:
            found.add(index.find(kind, cell))
        except BadRow as bad:
            error = error or bad
    students = list(filter(None, found))
    if len(students) > 1:
        raise BadRow(_("The ID is one student's, and the e-mail address another's."))
    if not students:
        raise error or BadRow(_("Not in this course.") if logins else _("The line has no ID or e-mail address."))
    return students[0]


def _is_header(row: SheetRow) -> bool:
    has_data = any("@" in cell or (len(cell) > 4 and cell.isdecimal()) for cell in row.cells)
    return not has_data and sum(map(bool, row.cells)) > 1 and bool(named_columns(row).keys() & {*LOGINS, "login"})


def _headings(row: SheetRow) -> dict[int, str]:
    return {column: heading_key(cell) for column, cell in enumerate(row.cells) if cell}


def _is_about_someone(row: SheetRow, name: str, logins: Mapping[str, str]) -> bool:
    """Return whether the row is about a person, and is no title, class average or footer."""
    first = next(filter(None, row.cells))
    if remarks.is_remark(name) or (not first.startswith("#") and remarks.is_remark(first)):
        return False
    return bool(name or logins) and not remarks.section_in_title(first)


def _words(name: str) -> set[str]:
    return set(folded(name).replace(",", " ").split()) - PARTICLES
