"""Read a student's name, logins and status from one row of a table."""

import re
import unicodedata
from typing import NamedTuple

from flask_babel import _

from app.domain.courses.members.enrolment import folded
from app.domain.identity.forms import EMAIL_PATTERN
from app.domain.sheets import remarks
from app.domain.sheets.layout import SheetLayout
from grading.text import SheetRow

BLANKS = {"", "-", "--", "–", "—", "_", "?", "n/a", "#n/a", "#n/d", "na", "nan", "null", "none", "nao informado"}
NO_SOCIAL_NAME = re.compile(r"(nao( (tenho|tem|possuo|possui|uso|ha|se aplica))?|nenhum|no|)\W*")


class ListedStudent(NamedTuple):
    line: int
    listed_name: str | None  # None in a list of addresses
    email: str | None
    student_id: str | None
    section: str | None = None

    @property
    def name(self) -> str:
        """The listed name or, since an account needs one, the start of the e-mail address."""
        return self.listed_name or (self.email or "").partition("@")[0][:120]

    @property
    def details(self) -> dict[str, str | None]:
        """The fields of a new account."""
        return {"name": self.name, "email": self.email, "student_id": self.student_id}

    @property
    def stated(self) -> dict[str, str | None]:
        """The details without a name that was made up from the address."""
        return {field: value for field, value in self.details.items() if field != "name" or self.listed_name}


class BadRow(Exception):
    """A row cannot be read. The message tells the user why."""


def cell_for(field: str, row: SheetRow, layout: SheetLayout) -> str:
    """Return the row's cell for the field, or "" if it holds a placeholder such as "n/a"."""
    cell = row.cell(layout.columns.get(field))
    return "" if len(cell) < 20 and folded(cell) in BLANKS else cell


def read_name(row: SheetRow, layout: SheetLayout) -> str:
    """Return the student's chosen name (nome social) or else their full name, with the given name first."""
    social = cell_for("social", row, layout)
    if not NO_SOCIAL_NAME.fullmatch(folded(social[:200])):
        return social
    # A name in one column and a surname in another are joined, whichever field the first was chosen for.
    name = cell_for("name", row, layout) or cell_for("first", row, layout)
    if not layout.has_name:
        name = cell_for("email", row, layout).rpartition("<")[0].strip(' "')
    name = remarks.split_name_and_status(name)[0]
    if layout.surname_first and "," in name:
        surname, _comma, given = name.rpartition(",")
        name = f"{given} {surname}"
    surname = remarks.split_name_and_status(cell_for("last", row, layout))[0]
    is_whole = "name" in layout.columns and name.endswith(f" {surname}")
    return " ".join((name if is_whole else f"{name} {surname}").split())


def withdrawal_status(row: SheetRow, layout: SheetLayout) -> str:
    """Return the text that says that the student has left the course, or ""."""
    for field in ("name", "first", "last"):
        if status := remarks.split_name_and_status(cell_for(field, row, layout))[1]:
            return status
    if "status" not in layout.columns:
        return ""
    status = cell_for("status", row, layout)
    is_withdrawal = remarks.mentions_withdrawal if layout.has_status_heading else remarks.is_withdrawal_status
    if is_withdrawal(status):
        return status
    # A registrar may give the standing in the degree and in the class, in a column each.
    others = (cell for column, cell in enumerate(row.cells) if column not in layout.columns.values())
    return next(filter(remarks.is_withdrawal_status, others), "")


def read_student(row: SheetRow, layout: SheetLayout, section: str | None) -> ListedStudent:
    """Return the student on the row, or raise `BadRow`. `section` applies if the row names none."""
    name = read_name(row, layout)
    login = cell_for("login", row, layout).removeprefix("#")
    address = cell_for("email", row, layout) or (login if "@" in login else "")
    email = parse_email(address if address.count("@") > 1 else address.rpartition("<")[2])
    student_id = parse_student_id(cell_for("student_id", row, layout))
    if not name and not (email and (layout.table.is_recipients or not layout.has_name)):
        raise BadRow(_("The name is missing.") if layout.has_name else _("The e-mail address is missing."))
    if len(name) > 120 or re.fullmatch(r"[\d\W]+|\S+@\S+", name):
        raise BadRow(_("“%(value)s” does not look like a name.", value=name[:60]))
    if not (email or student_id):
        raise BadRow(_("“%(name)s” has neither an e-mail address nor a student ID.", name=name))
    return ListedStudent(row.line, name or None, email, student_id, cell_for("section", row, layout)[:80] or section)


def parse_email(cell: str) -> str | None:
    email = cell.lower().strip("<>;, ").removeprefix("mailto:")
    if email and (len(email) > 254 or not re.match(EMAIL_PATTERN, email) or re.search(r'[,;<>"]', email)):
        raise BadRow(_("“%(value)s” does not look like an e-mail address.", value=cell[:60]))
    return email or None


def parse_student_id(cell: str) -> str | None:
    cell = unicodedata.normalize("NFKC", cell) if cell.isdecimal() else cell
    # Spreadsheets keep zeros by ="012" or '012, Brightspace by #012, and they write a whole number as 12.0.
    student_id = re.sub(r"^(\d+)[.,]00?$", r"\1", cell.removeprefix("=").strip("'\" ").removeprefix("#"))
    if re.fullmatch(r"\d{1,3}([,\s]\d{3}){2,}", student_id):  # in a column that is formatted as numbers
        return re.sub(r"\D", "", student_id)
    if re.fullmatch(r"\d([.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+", student_id):
        raise BadRow(
            _("A spreadsheet has rounded the student ID to “%(value)s”. Format its column as text.", value=cell[:60])
        )
    if len(student_id) > 40 or re.search(r'[@\s,;"!?]', student_id):  # the last two as in #REF!
        raise BadRow(_("“%(value)s” does not look like a student ID.", value=cell[:60]))
    return student_id or None
