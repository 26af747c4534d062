"""The Regrade page. The shared confirmation shows whose grades a change would move."""

from functools import partial

import sqlalchemy as sa
from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.audit import audit_condition
from app.core.database import db
from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page
from app.core.pages.responses import commit_and_redirect, redirect_after_commit
from app.core.pages.versions import EditForm, Version, is_saving
from app.domain.courses.items.access import item_to_edit_or_404
from app.domain.courses.items.listing import items_of_kind
from app.domain.courses.items.models import Item
from app.domain.courses.members.access import COURSE, course, member
from app.domain.grades.corrections import effects, regrades, removals, rubrics
from app.domain.grades.corrections.fields import YesNoField, must_choose
from app.domain.grades.corrections.key_form import key_form
from app.domain.grades.corrections.keys import KeyPlan
from app.domain.work.answers.kind import KeyedKind
from app.domain.work.submissions.models import Regrade

bp = Blueprint("corrections", __name__, url_prefix=f"{COURSE}/items/<int:item_id>/regrade")
bp.add_app_template_global(effects.corrected_scores)


@bp.app_template_global()
def items_to_review() -> dict[str, list[Item]]:
    """Return the course's items whose grades wait for an instructor's decision, grouped by reason."""
    in_course = sa.select(Item).filter_by(course_id=course().id).order_by(Item.id)
    changed = db.session.scalars(in_course.filter_by(needs_review=True)).all()
    asked = [item for item in items_of_kind(changed, KeyedKind) if not item.withdrawn_at]
    being_regraded = Item.id.in_(sa.select(Regrade.item_id).filter_by(applied_at=None))
    return {
        "keys": [item for item in asked if KeyPlan(item).has_open_disagreement()],
        "removed": list(removals.undecided(changed)),
        "regrades": list(db.session.scalars(in_course.where(being_regraded))),
    }


def _apply_and_redirect(item: Item, correct: effects.Correction, reason: str = "") -> ResponseReturnValue:
    message = effects.apply(member(), item, correct, reason)
    return commit_and_redirect(message, url_for(".regrade", item_id=item.id))


@bp.route("", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def regrade(item_id: int) -> ResponseReturnValue:
    item = item_to_edit_or_404(item_id)
    if scores := removals.undecided([item]).get(item):
        return _removal_page(item, scores)
    pages = {"key": _key_page, "rubric": _rubric_page, "checks": _checks_page}
    return pages[item.type.regrade_page or abort(404)](item)


class RemovalForm(EditForm):
    stop = YesNoField(validators=[must_choose], default=True)


def _removal_page(item: Item, scores: list[float]) -> ResponseReturnValue:
    form = RemovalForm(audit_condition(item.course_id, "rules-changed", item_ids=[item.id]), also=item.rules.weight)
    if form.validate_on_submit():
        removals.decide(member(), item, counts=not form.stop.data)
        message = _("It no longer counts.") if form.stop.data else _("It goes on counting.")
        return commit_and_redirect(message, url_for("rules.items", lesson=item.lesson_id))
    return form_page("corrections/removal.html", form, item=item, scores=scores)


def _key_page(item: Item) -> ResponseReturnValue:
    form = key_form(KeyPlan(item))
    if form.validate_on_submit():
        reason = form.reason.data or ""
        return _apply_and_redirect(item, partial(form.plan.apply, member(), form.keys, form.verdicts, reason), reason)
    return form_page("corrections/key.html", form, item=item)


def _rubric_page(item: Item) -> ResponseReturnValue:
    version = Version({"rubric": item.snapshot_id}, audit_condition(item.course_id, "lesson-moved"))
    if is_saving() and not version.is_stale:
        return _apply_and_redirect(item, partial(rubrics.adopt_rubric, member(), item))
    outdated = rubrics.count_on_old_rubrics(item)
    page = render_template("corrections/rubric.html", item=item, outdated=outdated, version=version)
    return page, 409 if is_saving() else 200


def _checks_page(item: Item) -> ResponseReturnValue:
    """Show the regrade of an exercise. A POST starts one if there is none, or applies or discards the one shown."""
    run = regrades.pending_regrade(item)
    actions = ("regrade-started", "regrade-discarded", "regrade-applied")
    version = Version({"run": run and run.id}, audit_condition(item.course_id, *actions, item_ids=[item.id]))
    if is_saving() and not version.is_stale:
        if run is None:
            regrades.start(member(), item)
        elif "discard" in request.form:
            regrades.discard(member(), run)
        else:
            return _apply_and_redirect(item, partial(regrades.make_current, member(), item, run))
        return redirect_after_commit(url_for(".regrade", item_id=item.id))
    page = render_template(
        "corrections/checks.html",
        item=item,
        outdated=regrades.count_judged_by_old_checks(item),
        run=run,
        progress=regrades.progress(run) if run else None,
        version=version,
    )
    return page, 409 if is_saving() else 200
