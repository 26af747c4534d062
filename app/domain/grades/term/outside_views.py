"""The grid in which scores from outside Margem are typed."""

from dataclasses import dataclass, field

from babel.numbers import format_decimal
from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import get_locale, ngettext

from app.core.audit import audit_condition
from app.core.database import db
from app.core.pages.access import MAX_ID, Access, allow
from app.core.pages.fields import page_status
from app.core.pages.languages import language
from app.core.pages.paging import Page, requested_page
from app.core.pages.responses import commit_and_flash_outcome, is_going_back
from app.core.pages.versions import Version, fingerprint, is_saving
from app.core.refusal import Refusal
from app.domain.courses.items.listing import lock_course
from app.domain.courses.members.access import COURSE, course, member, student_or_404
from app.domain.courses.members.enrolment import matches, student_user_ids, students_of
from app.domain.courses.members.sections import chosen_section_id, keep_section_in_links
from app.domain.grades.formula.models import OutsideColumn
from app.domain.grades.formula.outside import EXCUSED, SCORE_ENTERED, Cell, cells_of, columns_of, enter_scores
from app.domain.grades.gradebook.confirmation import declare_edited_cells
from app.domain.identity.models import User
from grading.text import AmbiguousNumber, in_language, parse_number, unambiguous

bp = Blueprint("outside", __name__, url_prefix=f"{COURSE}/outside")
keep_section_in_links(bp)

MAX_ROWS = 100
MAX_COLUMNS = 8
EXCUSED_SPELLINGS = ("x", "×", "ex", "disp")


def _format_cell(cell: Cell, column: OutsideColumn) -> str:
    if cell is None or cell == EXCUSED:
        return "" if cell is None else "x"
    number = format_decimal(cell, "0.####", locale=get_locale())
    return unambiguous(number) if column.maximum >= 1000 else number


def _parse_cell(typed: str, column: OutsideColumn) -> Cell:
    if not typed or typed.lower() in EXCUSED_SPELLINGS:
        return EXCUSED if typed else None
    points = parse_number(typed, 0, column.maximum)
    if not 0 <= points <= column.maximum:
        raise ValueError(typed)
    return round(points, 4)


@dataclass
class PostedCells:
    """The cells posted from the grid. Only those that were edited count, so that several people can type at once."""

    changed: dict[tuple[OutsideColumn, int], Cell] = field(default_factory=dict)
    typed: dict[str, str] = field(default_factory=dict)
    wrong: set[str] = field(default_factory=set)
    questions: dict[str, str] = field(default_factory=dict)  # the message for each ambiguous number
    overtaken: set[str] = field(default_factory=set)  # someone else typed there meanwhile

    def read(self, name: str, key: tuple[OutsideColumn, int], stored: Cell, version: Version) -> None:
        """Parse one posted cell, and note whether it is wrong, edited, or edited by someone else too."""
        typed = request.form[name].strip()
        try:
            cell = _parse_cell(typed, key[0])
        except ValueError as error:
            if isinstance(error, AmbiguousNumber):
                self.questions[name] = in_language(error.args[0], language())
            self.typed[name] = typed
            self.wrong.add(name)
            return
        if cell != stored and fingerprint(_as_shown(cell)) != version.submitted.get(name):
            self.changed[key] = cell
            self.typed[name] = typed
            if version.has_changed(name):
                self.overtaken.add(name)


def _as_shown(cell: Cell) -> Cell:
    return round(cell, 4) if isinstance(cell, float) else cell


def _listed_students() -> tuple[list[User], Page]:
    if wanted := request.args.get("student", type=int):
        return [student_or_404(min(wanted, MAX_ID)).user], requested_page(1)
    search = request.args.get("q", "")
    students = [student for student in students_of(course(), chosen_section_id()) if matches(student, search)]
    page = requested_page(len(students), MAX_ROWS)
    return students[page.rows], page


@bp.route("", methods=["GET", "POST"])
@allow(Access.STAFF, when_closed=True)
def grid() -> ResponseReturnValue:
    if is_saving():
        lock_course(course())
    all_columns = columns_of(course())
    wanted = request.args.get("column", type=int)
    columns = [column for column in all_columns if column.id == wanted] or all_columns[:MAX_COLUMNS]
    students, page = _listed_students()
    stored = cells_of(all_columns)
    entries = PostedCells()
    # Someone may have joined since, and pushed a row that was typed in on to the next page.
    sent = {*db.session.scalars(student_user_ids(course().id, with_dropped=True))} if is_saving() else set()
    keys = {f"{column.id}-{student}": (column, student) for student in sent for column in all_columns}
    keys = {name: key for name, key in keys.items() if name in request.form}
    keys |= {f"{column.id}-{student.id}": (column, student.id) for student in students for column in columns}
    shown = {name: _as_shown(stored.get((column.id, student))) for name, (column, student) in keys.items()}
    version = Version(shown, audit_condition(course().id, SCORE_ENTERED))
    problem = None
    if is_saving():
        if course().closed_at and not member().is_instructor:
            abort(403)
        for name in keys.keys() & request.form.keys():
            entries.read(name, keys[name], shown[name], version)
        reason = " ".join(request.form.get("reason", "").split())[:500]
        try:
            if not (entries.wrong or entries.overtaken or is_going_back()):
                declare_edited_cells(entries.changed)
                count = enter_scores(member(), entries.changed, reason)
                message = ngettext("%(num)s score is saved.", "%(num)s scores are saved.", count)
                return commit_and_flash_outcome(count, message, request.full_path)
        except Refusal as refusal:
            problem = str(refusal)
    context = {"all_columns": all_columns, "columns": columns, "students": students, "page": page, "problem": problem}
    values = {name: _format_cell(cell, keys[name][0]) for name, cell in shown.items()}
    html = render_template("term/outside.html", version=version, entries=entries, values=values, **context)
    return html, page_status(is_stale=entries.overtaken, is_invalid=entries.wrong or problem)
