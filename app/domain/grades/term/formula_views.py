"""The pages that set the formula and place single items in its categories."""

from typing import Any

import sqlalchemy as sa
from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _
from wtforms import SelectChoice, SelectField

from app.core.audit import audit_condition
from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.fields import Form, form_page, refusals_on
from app.core.pages.responses import commit_and_flash_outcome
from app.core.pages.versions import EditForm, is_saving
from app.domain.courses.items.access import item_name
from app.domain.courses.items.listing import lock_course
from app.domain.courses.items.models import Item
from app.domain.courses.items.outline import lesson_titles, requested_outline
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.members.enrolment import student_user_ids, students_of
from app.domain.courses.members.models import Membership
from app.domain.grades.formula.syllabus import Formula, formula_of, place_key
from app.domain.grades.gradebook.book import gradebook
from app.domain.grades.gradebook.grid import category_name
from app.domain.grades.term.formula_form import FORMULA_CHANGED, formula_form
from app.domain.grades.term.formula_saving import set_formula
from app.domain.identity.sessions import me
from app.domain.work.answers.models import Answer

bp = Blueprint("formula", __name__, url_prefix=f"{COURSE}/final-grade")


def _example() -> dict[str, Any]:
    """Return the context of the worked example: the requested student, or the first who has handed in work."""
    students = students_of(course())
    wanted = request.values.get("student", type=int)
    answered = sa.exists().where(
        Answer.user_id == Membership.user_id, Answer.item_id.in_(sa.select(Item.id).filter_by(course_id=course().id))
    )
    wanted = wanted or db.session.scalar(student_user_ids(course().id).where(answered).limit(1))
    student = next((user for user in students if user.id == wanted), next(iter(students), None))
    user_id = student.id if student else me().id
    transcript = gradebook(course(), user_id=user_id, formula=formula_of(course()))[user_id]
    return {"students": students, "student": student, "transcript": transcript}


def _totals() -> dict[int, float | None]:
    return {student: transcript.total for student, transcript in gradebook(course()).items()}


def _trial(form: Form, formula: Formula) -> ResponseReturnValue:
    """Save the formula with the columns that it calls for, draw the page, and take it all back."""
    before = _totals()
    set_formula(member(), formula)
    changing = sum(total != before.get(student, total) for student, total in _totals().items())
    page = form_page("term/formula.html", form, changing=changing, **_example())
    db.session.rollback()
    return page


@bp.route("", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def edit() -> ResponseReturnValue:
    if is_saving():
        lock_course(course())
    form = formula_form(lesson_titles(course()))
    if form.validate_on_submit():
        with refusals_on(form):
            if "try" in request.form:
                return _trial(form, form.formula())
            changed = set_formula(member(), form.formula())
            return commit_and_flash_outcome(
                changed, _("The formula is saved."), url_for(".edit", student=request.form.get("student"))
            )
    return form_page("term/formula.html", form, changing=None, **_example())


@bp.route("/items", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def place_items() -> ResponseReturnValue:
    """Put single items in another category than their kind's, such as a bonus."""
    if is_saving():
        lock_course(course())
    formula = formula_of(course())
    outline = requested_outline()
    categories = [SelectChoice(str(category.id), category_name(category)) for category in formula.categories]

    def choice_for(item: Item) -> SelectField:
        usual = formula.usual_category(item.type.group)
        label = _("As usual: %(category)s", category=category_name(usual)) if usual else _("Not counted in the grade")
        placed = formula.placed_category(item)
        return SelectField(
            item_name(item), choices=[SelectChoice("", label), *categories], default=str(placed.id) if placed else ""
        )

    form_class = type("PlacesForm", (EditForm,), {f"item-{item.id}": choice_for(item) for item in outline.items})
    form = form_class(audit_condition(course().id, FORMULA_CHANGED), also=formula.categories)
    if not form.validate_on_submit():
        return form_page("term/places.html", form, outline=outline)
    placed = formula.placed | {place_key(item): int(form[f"item-{item.id}"].data or 0) for item in outline.items}
    placed = {key: category_id for key, category_id in placed.items() if category_id}
    changed = set_formula(member(), formula.model_copy(update={"placed": placed}))
    return commit_and_flash_outcome(changed, _("Saved."), url_for(".place_items", lesson=outline.chosen))
