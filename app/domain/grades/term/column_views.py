"""Add, change, show and delete the columns of work done outside Margem."""

from collections.abc import Mapping

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _
from flask_babel import lazy_gettext as _l
from wtforms import SelectChoice, SelectField, ValidationError

from app.core.audit import audit_condition, record, set_and_diff
from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.fields import LineField, NumberField, at_most, form_page, required
from app.core.pages.languages import exact
from app.core.pages.responses import commit_and_flash_outcome, commit_and_redirect
from app.core.pages.versions import EditForm, Version, is_saving
from app.core.refusal import Refusal
from app.domain.courses.items.listing import lock_course
from app.domain.courses.members.access import COURSE, course, member
from app.domain.grades.formula.models import OutsideColumn
from app.domain.grades.formula.outside import (
    SCORE_ENTERED,
    Cell,
    cells_of,
    column_or_404,
    columns_of,
    enter_scores,
    show_columns,
)
from app.domain.grades.formula.syllabus import CategoryContents, formula_of
from app.domain.grades.gradebook.grid import category_name, unit_name

bp = Blueprint("columns", __name__, url_prefix=f"{COURSE}/outside/columns")

MAX_COLUMNS = 200
COLUMN_CHANGED = "column-changed"


class ColumnForm(EditForm):
    name = LineField(_l("Name"), [required(), at_most(80)])
    maximum = NumberField(_l("Marked out of"), 0.01, 10_000)
    weight = NumberField(_l("Weight"), 0, 1000, description=_l("Against the rest of its category. 0 leaves it out."))
    unit_id = SelectField(_l("Unit"), coerce=int)
    category_id = SelectField(_l("Category"), coerce=int)

    def __init__(self, column: OutsideColumn) -> None:
        super().__init__(audit_condition(course().id, COLUMN_CHANGED), obj=column)
        self.column = column
        formula = formula_of(course())
        self.unit_id.choices = [SelectChoice(str(unit.id), unit_name(formula, unit)) for unit in formula.units]
        self.category_id.choices = [
            SelectChoice(str(category.id), category_name(category)) for category in formula.categories
        ]
        has_choice = {"unit_id": len(formula.units) > 1, "category_id": len(formula.categories) > 1, "weight": True}
        for name in has_choice:
            if column.is_make_up or not has_choice[name]:
                del self[name]

    def validate_maximum(self, field: NumberField) -> None:
        highest = max((cell for cell in cells_of([self.column]).values() if isinstance(cell, float)), default=0)
        if field.data and field.data < highest:
            raise ValidationError(_("A student already has %(points)s.", points=exact(highest)))


def _scores_version(cells: Mapping[tuple[int, int], Cell]) -> Version:
    return Version({"scores": sorted(cells.items())}, audit_condition(course().id, SCORE_ENTERED))


def _edit(column: OutsideColumn) -> ResponseReturnValue:
    form = ColumnForm(column)
    if not form.validate_on_submit():
        cells = cells_of([column])
        return form_page("term/column.html", form, column=column, scores=len(cells), version=_scores_version(cells))
    changes = set_and_diff(column, form.data)
    if column.id is None:
        if len(columns_of(course())) >= MAX_COLUMNS:
            raise Refusal(_("A course can have at most %(count)s such columns.", count=MAX_COLUMNS))
        course().formula = formula_of(course()).model_dump_json()
        db.session.add(column)
    if changes:
        record(member(), COLUMN_CHANGED, {"column": (None, column.name)} | changes)
    db.session.flush()
    return commit_and_flash_outcome(changes, _("Saved."), url_for("outside.grid", column=column.id))


@bp.route("", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def add() -> ResponseReturnValue:
    if is_saving():
        lock_course(course())
    formula = formula_of(course())
    outside = (category for category in formula.categories if category.takes is CategoryContents.OUTSIDE)
    category = next(outside, formula.categories[0])
    place = {"unit_id": formula.units[0].id, "category_id": category.id}
    return _edit(OutsideColumn(course_id=course().id, maximum=course().scale, weight=1.0, **place))


@bp.route("/<int:column_id>", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def edit(column_id: int) -> ResponseReturnValue:
    if is_saving():
        lock_course(course())
    return _edit(column_or_404(column_id))


@bp.post("/<int:column_id>/showing")
@allow(Access.INSTRUCTOR, when_closed=True)
def show(column_id: int) -> ResponseReturnValue:
    lock_course(course())
    changed = show_columns(member(), [column_or_404(column_id)])
    return commit_and_flash_outcome(
        changed, _("Students now see their own scores in it."), url_for("outside.grid", column=column_id)
    )


@bp.post("/<int:column_id>/deletion")
@allow(Access.INSTRUCTOR)
def delete(column_id: int) -> ResponseReturnValue:
    """Delete a column, or only clear it if it is the make-up exam. The audit log keeps every score removed."""
    lock_course(course())
    column = column_or_404(column_id)
    cells = cells_of([column])
    if column.is_make_up and formula_of(course()).make_up and not cells:
        raise Refusal(_("The formula has a make-up exam. Take it out there, and this column goes with it."))
    if _scores_version(cells).is_stale:
        raise Refusal(_("Scores were typed in it while you had this open, so it was not deleted."))
    enter_scores(member(), {(column, student): None for _column, student in cells}, _("The column was deleted"))
    if column.is_make_up:
        return commit_and_redirect(_("Its scores are cleared."), url_for("outside.grid"))
    record(member(), COLUMN_CHANGED, {"column": (column.name, None)})
    db.session.delete(column)
    return commit_and_redirect(_("The column is deleted."), url_for("outside.grid"))
