"""Import the scores of work done outside Margem: upload a sheet, check the preview, and apply it."""

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _, ngettext

from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.responses import commit_and_flash_outcome
from app.core.refusal import Refusal
from app.domain.courses.items.listing import lock_course
from app.domain.courses.members.access import COURSE, course, member
from app.domain.grades.formula.outside import SCORE_ENTERED, columns_of, enter_scores
from app.domain.grades.gradebook.confirmation import declare_edited_cells
from app.domain.sheets.layout import SheetLayout
from app.domain.sheets.preview_fields import Select
from app.features.grade_sheets.grade_headings import columns_for_scores
from app.features.grade_sheets.importing import Absences, plan_import
from app.features.grade_sheets.preview import CourseStudents, Preview
from app.features.grade_sheets.uploaded_sheet import uploaded_sheet

bp = Blueprint("score_import", __name__, url_prefix=f"{COURSE}/outside/import")


def _upload_page(error: str | None = None) -> ResponseReturnValue:
    page = render_template("grade_sheets/scores.html", error=error, columns=columns_of(course()))
    return page, 422 if error else 200


def _absences_select() -> Select:
    options: dict[str, str] = {
        Absences.ZERO: _("Counts as 0"),
        Absences.EXCUSED: _("Excuses the student"),
        Absences.BLANK: _("Is not imported"),
    }
    chosen = request.form.get("absences", Absences.ZERO)
    if chosen not in options:
        abort(400)
    return Select("absences", _("An absence, such as “F” or “faltou”"), options, chosen)


def _preview_or_apply(*, applies: bool) -> ResponseReturnValue:
    students = CourseStudents()
    absences = _absences_select()
    sheet = uploaded_sheet(students.index)
    if applies:  # only now, since reading a workbook takes a while
        lock_course(course())
        students = CourseStudents()
        if course().closed_at and not member().is_instructor:
            abort(403)
    targets = {str(column.id): column for column in columns_of(course())}
    if not targets:
        return _upload_page()
    labels = {key: column.name for key, column in targets.items()}

    def guess(layout: SheetLayout) -> dict[str, int]:
        make_up = next((key for key, column in targets.items() if column.is_make_up), None)
        return columns_for_scores(layout, labels, make_up, opened=request.args.get("column"))

    preview = Preview.of(students, sheet, labels, sheet.columns_for(labels, guess))
    chosen = {column: preview.columns[key] for key, column in targets.items() if key in preview.columns}
    plan = plan_import(sheet.layout.table, preview.matching.matches, chosen, Absences(absences.chosen))
    outcome = [
        (score.column.id, score.column.maximum, score.match.student.id, score.old, score.new) for score in plan.changes
    ]
    version = preview.version(absences.chosen, outcome, SCORE_ENTERED, "column-changed")
    problem = None
    if applies and not version.is_stale and not preview.problem:
        cells = {(score.column, score.match.student.id): score.new for score in plan.changes}
        declare_edited_cells(cells)
        try:
            count = enter_scores(member(), cells, " ".join(request.form.get("reason", "").split())[:500])
        except Refusal as refusal:
            problem = str(refusal)
        else:
            message = ngettext("%(num)s score is imported.", "%(num)s scores are imported.", count)
            only_column = next(iter(chosen)).id if len(chosen) == 1 else None
            return commit_and_flash_outcome(count, message, url_for("outside.grid", column=only_column))
    return preview.page(
        "grade_sheets/importing.html", version, was_confirmed=applies, plan=plan, absences=absences, problem=problem
    )


@bp.route("", methods=["GET", "POST"])
@allow(Access.STAFF, when_closed=True)
def scores() -> ResponseReturnValue:
    if request.method != "POST":
        return _upload_page()
    try:
        return _preview_or_apply(applies="apply" in request.form)
    except Refusal as refusal:
        db.session.rollback()
        return _upload_page(str(refusal))
