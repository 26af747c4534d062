"""The gradebook as files. Every number is on the course's scale; work that has no score yet is blank."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

from flask_babel import _

from app.core.database import db
from app.core.pages.languages import round_half_up
from app.domain.courses.items.access import item_name, lesson_prefix
from app.domain.courses.items.listing import by_lesson, course_items
from app.domain.courses.items.models import Item
from app.domain.courses.members.enrolment import student_user_ids, students_of
from app.domain.courses.members.models import Course, Membership, Section
from app.domain.courses.rules.grades import Grade
from app.domain.grades.formula.outside import columns_of
from app.domain.grades.formula.syllabus import Formula, formula_of
from app.domain.grades.gradebook.book import gradebook
from app.domain.grades.gradebook.changes import standing_name
from app.domain.grades.gradebook.grid import Heading, outside_headings, unit_headings
from app.domain.grades.gradebook.transcript import Transcript
from app.domain.grades.gradebook.workbook import Cell, xlsx_bytes
from app.domain.identity.models import User

NEEDS_QUOTES = re.compile(r'[,;\t\r\n"]')
# Quotes count only at the start of a cell. A spreadsheet that splits on semicolons misses those after a comma, and
# begins a cell at any semicolon or line end between them.
BEFORE_A_FORMULA = re.compile(r'(?<![^,;\t\r\n])(?=[\s"]*[-+=@\uff0d\uff0b\uff1d\uff20])')


@dataclass(frozen=True)
class GradeRow:
    student: User
    section: str | None
    transcript: Transcript

    @cached_property
    def grades(self) -> list[Grade]:
        return list(self.transcript.grades.values())

    @property
    def total(self) -> float | None:
        return self.transcript.total

    @property
    def provisional(self) -> bool:
        return self.transcript.provisional

    @property
    def final_total(self) -> float | None:
        """The total, or None while it is provisional: an LMS would show a provisional total as the grade."""
        return None if self.provisional else self.total

    def scores(self, out_of: float) -> list[float | None]:
        return [_points(out_of, grade.score) for grade in self.grades]


@lru_cache(maxsize=4096)
def _points(out_of: float, score: float | None) -> float | None:
    return None if score is None else round_half_up(out_of * score, 2)


@dataclass(frozen=True)
class GradeTable:
    columns: list[str]
    rows: list[GradeRow]
    scale: float
    weights: list[float]  # by column
    is_practice: list[bool]  # by column
    formula: Formula | None = None
    summary: Sequence[Heading] = ()  # the work done outside Margem, and the units


def _heading(item: Item) -> str:
    return _("%(title)s (practice)", title=item_name(item)) if item.rules.practice else item_name(item)


def grade_table(course: Course, section_id: int | None = None) -> GradeTable:
    """Return the grades of the course, or of one section, as a table to export."""
    items = course_items(course)
    students = students_of(course, section_id)
    formula = formula_of(course) if course.formula else None
    book = gradebook(course, items, among=[student.id for student in students], formula=formula)
    sections: dict[int, str] = dict(
        db.session.execute(student_user_ids(course.id).add_columns(Section.name).join(Membership.section)).all()
    )
    several_lessons = len(by_lesson(items)) > 1
    columns = [lesson_prefix(item, " – ") * several_lessons + _heading(item) for item in items]
    rows = [GradeRow(student, sections.get(student.id), book[student.id]) for student in students if student.id in book]
    weights = [item.rules.weight for item in items]
    sheet = GradeTable(columns, rows, course.scale, weights, [item.rules.practice for item in items])
    if formula is None:
        return sheet
    units = unit_headings(formula) if len(formula.units) > 1 else []
    return replace(sheet, formula=formula, summary=outside_headings(columns_of(course)) + units)


def _table(sheet: GradeTable) -> list[list[Cell]]:
    """Return the header and the rows. Standing and Section are there only with a pass mark, and with sections."""
    has_standing = sheet.formula is not None and sheet.formula.pass_mark is not None
    has_sections = any(row.section for row in sheet.rows)
    yes, no = _("yes"), _("no")
    header: list[Cell] = [_("Name"), _("Student ID"), _("E-mail"), *sheet.columns]
    header += [*(heading.label for heading in sheet.summary), _("Total"), _("Provisional")]
    table = [header + [_("Standing")] * has_standing + [_("Section")] * has_sections]
    for row in sheet.rows:
        cells: list[Cell] = [row.student.name, row.student.student_id, row.student.email, *row.scores(sheet.scale)]
        cells += [_points(1, heading.points(row.transcript)) for heading in sheet.summary]
        cells += [row.total, yes if row.provisional else no]
        if has_standing:
            status = row.transcript.pass_status
            cells.append(standing_name(status) if status else None)
        if has_sections:
            cells.append(row.section)
        table.append(cells)
    return table


def csv_bytes(table: Iterable[Sequence[Cell]], *, encoding: str = "utf-8-sig") -> bytes:
    """Return the table as CSV in which a spreadsheet finds no formula, whether it splits on commas, `;` or tabs."""
    field = cache(_csv_field)
    return "".join(",".join(map(field, row)) + "\r\n" for row in table).encode(encoding)


def _csv_field(cell: Cell) -> str:
    """Format and quote one cell. `csv.writer` would quote only for its own separator."""
    if not isinstance(cell, str):
        return "" if cell is None else f"{cell:.2f}"
    text = BEFORE_A_FORMULA.sub("'", cell)
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def plain_csv(sheet: GradeTable) -> bytes:
    return csv_bytes(_table(sheet))


def workbook(sheet: GradeTable) -> bytes:
    return xlsx_bytes(_("Grades"), _table(sheet), text_columns=3)
