"""Give an exercise a marked part, or change its share of the score and its criteria."""

import secrets
from collections.abc import Sequence
from functools import partial
from typing import Any

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.audit import audit_condition, record
from app.core.pages.access import Access, allow
from app.core.pages.fields import Form, NumberField, form_page
from app.core.pages.languages import language
from app.core.pages.responses import commit_and_flash_outcome, commit_and_redirect
from app.core.pages.versions import EditForm
from app.domain.courses.items.access import item_to_edit_or_404
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, member
from app.domain.courses.members.models import Membership
from app.domain.grades.corrections import effects
from app.domain.work.answers.rubric import course_rubric
from app.domain.work.submissions.kind import ExerciseKind
from app.domain.work.submissions.marked_part import set_marked_part
from app.features.marking.rubric_views import RUBRIC_CHANGED, criterion_fields, log_change, posted_criterion
from grading.lessons import MAX_CRITERIA, MarkedPart
from grading.questions import Criterion

bp = Blueprint("marked_parts", __name__, url_prefix=f"{COURSE}/marking/exercises/<int:item_id>/rubric")

DEFAULT_SHARE = 0.3
BLANK_ROWS = 5


def change_marked_part(by: Membership, item: Item, wanted: MarkedPart) -> None:
    """Save and log it. Marks keep their ticks, by criterion id."""
    if (share := item.type.part_weights(item).marked) != wanted.share:
        record(by, RUBRIC_CHANGED, {"marked_share": (share, wanted.share)}, item_id=item.id)
    before = {criterion.id: criterion for criterion in course_rubric(item, item.snapshot_id)}
    after = {criterion.id: criterion for criterion in wanted.rubric}
    for name in before | after:
        absent = Criterion(id=name, text={}, points=0)
        log_change(by, item, before.get(name, absent), after.get(name, absent))
    set_marked_part(item, wanted)


def _rows(rubric: Sequence[Criterion]) -> dict[str, Criterion]:
    """Return the form's rows by key: the criteria, then blank ones.

    A new criterion's id is random, so that it never inherits the ticks of one that was removed.
    """
    blank = range(min(BLANK_ROWS, MAX_CRITERIA - len(rubric)))
    rows = {criterion.id: criterion for criterion in rubric}
    return rows | {f"+{row}": Criterion(id=secrets.token_hex(3), text={language(): ""}) for row in blank}


def _form_for(item: Item, rows: dict[str, Criterion]) -> Form:
    share = item.type.part_weights(item).marked or DEFAULT_SHARE
    fields: dict[str, Any] = {"share": NumberField(_("Percentage of the score"), 1, 100, default=100 * share)}
    for key, criterion in rows.items():
        fields |= criterion_fields(key, criterion, is_required=False)
    changes = audit_condition(item.course_id, RUBRIC_CHANGED, item_ids=[item.id])
    form: Form = type("MarkedPartForm", (EditForm,), fields)(changes, also=item.marked_part)
    return form


@bp.route("", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def edit(item_id: int) -> ResponseReturnValue:
    item = item_to_edit_or_404(item_id, ExerciseKind)
    rubric = course_rubric(item, item.snapshot_id)
    rows = _rows(rubric)
    form = _form_for(item, rows)
    back = url_for("marking.questions", lesson=item.lesson_id)
    wanted = None
    if "remove" in request.form and rubric and not form.is_stale:
        wanted = MarkedPart(share=0, rubric=tuple(rubric))
    elif form.validate_on_submit():
        posted = [posted_criterion(form, key, criterion) for key, criterion in rows.items()]
        criteria = tuple(criterion for criterion in posted if criterion.text)
        if any(criterion.points for criterion in criteria):
            wanted = MarkedPart(share=round(form["share"].data / 100, 6), rubric=criteria)
        else:
            form.form_errors.append(_("At least one criterion must be worth some points."))
    if wanted is None:
        return form_page("marking/marked_part.html", form, item=item, rows=rows, rubric=rubric, back=back)
    if wanted.model_dump(mode="json") == item.marked_part:
        return commit_and_flash_outcome(False, "", back)
    if not item.type.part_weights(item).marked:  # scores now wait for marks, which is no correction of them
        change_marked_part(member(), item, wanted)
        return commit_and_redirect(_("The exercise has a marked part."), back)
    return commit_and_redirect(effects.apply(member(), item, partial(change_marked_part, member(), item, wanted)), back)
