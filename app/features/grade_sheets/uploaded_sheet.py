"""The uploaded file of a preview, and the layout that was guessed or chosen for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from flask import abort, request
from flask_babel import _

from app.core.refusal import Refusal
from app.domain.sheets.layout import SheetLayout
from app.domain.sheets.preview_fields import (
    Select,
    column_options,
    file_as_hidden_fields,
    file_from_hidden_fields,
    selected_index,
    table_selects,
)
from app.domain.sheets.tables import MAX_BYTES, SheetTable, tables_in
from app.features.grade_sheets.layout_detection import LOGINS, guessed_layout, layout_under, likeliest_layout
from app.features.grade_sheets.student_index import StudentIndex


@dataclass(frozen=True)
class UploadedSheet:
    data: bytes
    name: str
    tables: Sequence[SheetTable]
    layout: SheetLayout
    is_guess: bool  # the form has no choices, or they were about another table or other headings

    @property
    def selects(self) -> list[Select]:
        options = column_options(self.layout)
        labels = {"student_id": _("Student ID"), "email": _("E-mail")}
        logins = [
            Select(f"column-{field}", labels[field], options, str(self.layout.columns.get(field, "")))
            for field in LOGINS
        ]
        return table_selects(self.tables, self.layout) + logins

    @property
    def hidden(self) -> dict[str, str]:
        shown = {f"shown-{select.name}": select.chosen for select in table_selects(self.tables, self.layout)}
        return file_as_hidden_fields(self.data) | shown | {"name": self.name}

    def columns_for(
        self, labels: Mapping[str, str], guess: Callable[[SheetLayout], Mapping[str, int]]
    ) -> dict[str, int]:
        """Return the column chosen for each key of `labels`, or the guess if none was chosen yet."""
        if self.is_guess:
            return dict(guess(self.layout))
        chosen = {key: selected_index(request.form.get(f"for-{key}", ""), self.layout.width) for key in labels}
        return {key: column for key, column in chosen.items() if column is not None}

    def selects_for(self, labels: Mapping[str, str], columns: Mapping[str, int]) -> list[Select]:
        options = column_options(self.layout)
        return [Select(f"for-{key}", label, options, str(columns.get(key, ""))) for key, label in labels.items()]

    def problem(self, columns: Mapping[str, int]) -> str | None:
        """Return the message that says why these choices make no sense, if they do not."""
        logins = [self.layout.columns[field] for field in LOGINS if field in self.layout.columns]
        names = [self.layout.columns[field] for field in ("name", "first", "last") if field in self.layout.columns]
        if not logins:
            return _("Choose the column with the student IDs or the e-mail addresses.")
        if len({*columns.values(), *logins, *names}) < len(columns) + len({*logins, *names}):
            return _("One column is chosen for two things.")
        return None


def uploaded_sheet(students: StudentIndex) -> UploadedSheet:
    """Read the request's file, newly uploaded or in a preview's hidden fields, with the layout that the form chose."""
    form = request.form
    file = request.files.get("file")
    data = file.read(MAX_BYTES + 1) if file else file_from_hidden_fields(form)
    if not (file or data):
        raise Refusal(_("Choose a file."))
    tables = tables_in(data)
    filename = file.filename if file else form.get("name")
    name = (filename or "")[-200:]
    if file or "header" not in form:
        return UploadedSheet(data, name, tables, likeliest_layout(tables, students), is_guess=True)
    number = selected_index(form.get("table", ""), len(tables))
    table = next((table for table in tables if table.rows), None) if number is None else tables[number]
    if not (table and table.rows):
        abort(400)
    if form.get("table") != form.get("shown-table"):
        return UploadedSheet(data, name, tables, guessed_layout(table, students), is_guess=True)
    line = selected_index(form["header"], 10**8)
    layout = layout_under(next((row for row in table.rows if row.line == line), None), table, students)
    if form["header"] != form.get("shown-header"):
        return UploadedSheet(data, name, tables, layout, is_guess=True)
    chosen = {field: selected_index(form.get(f"column-{field}", ""), layout.width) for field in LOGINS}
    logins = {field: column for field, column in chosen.items() if column is not None}
    others = {
        field: column
        for field, column in layout.columns.items()
        if field not in LOGINS and column not in logins.values()
    }
    return UploadedSheet(data, name, tables, replace(layout, columns=others | logins), is_guess=False)
