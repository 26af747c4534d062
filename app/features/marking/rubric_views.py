"""Change a rubric's wording and points for one course."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _
from wtforms import Field, TextAreaField, ValidationError

from app.core.audit import audit_condition, record
from app.core.pages.access import Access, allow
from app.core.pages.fields import Form, NumberField, at_most, form_page, required
from app.core.pages.responses import commit_and_flash_outcome, commit_and_redirect
from app.core.pages.versions import EditForm
from app.domain.content.snapshots import marked_question_of
from app.domain.courses.items.access import item_to_edit_or_404
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, member
from app.domain.courses.members.models import Membership
from app.domain.grades.corrections import effects
from app.domain.work.answers.kind import MarkedKind
from app.domain.work.answers.rubric import course_rubric
from grading.questions import Criterion
from grading.text import maths_problems

bp = Blueprint("rubrics", __name__, url_prefix=f"{COURSE}/marking/questions/<int:item_id>/rubric")

LANGUAGE_NAMES = {"pt-BR": "Português", "en": "English"}
RUBRIC_CHANGED = "rubric-changed"


def log_change(by: Membership, item: Item, old: Criterion, new: Criterion) -> None:
    differences: list[tuple[str, tuple[Any, Any]]] = [("points", (old.points, new.points))]
    differences += [("wording", (old.text.get(tag), new.text.get(tag))) for tag in old.text | new.text]
    for name, (before, after) in differences:
        if before != after:
            record(by, RUBRIC_CHANGED, {"criterion": (None, new.id), name: (before, after)}, item_id=item.id)


def change_rubric(by: Membership, item: Item, wanted: Sequence[Criterion]) -> None:
    """Save and log the edits to a rubric. Only the edits are stored, so the rest follows the lesson."""
    changes = dict(item.corrections)
    for old, new in zip(course_rubric(item, item.snapshot_id), wanted, strict=True):
        changes[new.id] = changes.get(new.id, {}) | {name: value for name, value in new if value != getattr(old, name)}
        log_change(by, item, old, new)
    item.corrections = {name: change for name, change in changes.items() if change}


def restore_rubric(by: Membership, item: Item) -> None:
    change_rubric(by, item, marked_question_of(item.snapshot_id).rubric)
    item.corrections = {}


def _validate_maths(_form: Form, field: Field) -> None:
    if any(maths_problems(field.data)):
        raise ValidationError(_("A formula cannot be shown. Write each one in LaTeX, between two dollar signs."))


def _one_line(text: str) -> str:
    return " ".join(text.split())


def criterion_fields(key: int | str, criterion: Criterion, *, is_required: bool = True) -> dict[str, Any]:
    checks = [*([required()] if is_required else []), at_most(1000), _validate_maths]
    fields: dict[str, Any] = {}
    for tag, text in criterion.text.items():
        label = LANGUAGE_NAMES.get(tag, tag) if len(criterion.text) > 1 else _("Criterion")
        layout = {"rows": 3 if is_required else 2, "lang": tag}
        fields[f"text-{key}-{tag}"] = TextAreaField(label, checks, [_one_line], default=text, render_kw=layout)
    return fields | {f"points-{key}": NumberField(_("Points"), 0, 100, default=criterion.points)}


def _form_for(item: Item, rubric: Sequence[Criterion]) -> Form:
    fields: dict[str, Any] = {}
    for index, criterion in enumerate(rubric):
        fields |= criterion_fields(index, criterion)
    form: Form = type("RubricForm", (EditForm,), fields)(
        audit_condition(item.course_id, RUBRIC_CHANGED, item_ids=[item.id])
    )
    return form


def posted_criterion(form: Form, key: int | str, criterion: Criterion) -> Criterion:
    """Return the criterion as it was typed, without the languages that were left blank."""
    typed = {tag: text for tag in criterion.text if (text := form[f"text-{key}-{tag}"].data)}
    text = {tag: criterion.text[tag] if _one_line(criterion.text[tag]) == new else new for tag, new in typed.items()}
    return Criterion(id=criterion.id, text=text, points=form[f"points-{key}"].data)


def _apply(item: Item, change: Callable[[], None]) -> ResponseReturnValue:
    message = effects.apply(member(), item, change)
    return commit_and_redirect(message, url_for("marking.question", item_id=item.id))


@bp.route("", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def edit(item_id: int) -> ResponseReturnValue:
    item = item_to_edit_or_404(item_id, MarkedKind)
    rubric = course_rubric(item, item.snapshot_id)
    form = _form_for(item, rubric)
    if "restore" in request.form and not form.is_stale:
        return _apply(item, partial(restore_rubric, member(), item))
    if form.validate_on_submit():
        wanted = [posted_criterion(form, index, criterion) for index, criterion in enumerate(rubric)]
        if wanted == rubric:
            return commit_and_flash_outcome(False, "", url_for("marking.question", item_id=item.id))
        if any(criterion.points for criterion in wanted):
            return _apply(item, partial(change_rubric, member(), item, wanted))
        form.form_errors.append(_("At least one criterion must be worth some points."))
    return form_page("marking/rubric.html", form, item=item, rubric=rubric)
