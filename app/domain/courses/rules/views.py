"""Pages that list a course's items, edit their rules and release their keys."""

from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.core.database import utcnow
from app.core.pages.access import Access, allow
from app.core.pages.fields import form_page
from app.core.pages.languages import plain
from app.core.pages.responses import commit_and_flash_outcome, commit_and_redirect
from app.core.pages.versions import is_saving
from app.domain.content.snapshots import question_of
from app.domain.courses.items.access import item_name, item_or_404
from app.domain.courses.items.kinds import ItemGroup
from app.domain.courses.items.listing import course_items, lock_items
from app.domain.courses.items.models import Item
from app.domain.courses.items.outline import requested_outline
from app.domain.courses.members.access import COURSE, course, member
from app.domain.courses.rules.changing import set_rules
from app.domain.courses.rules.embargo import embargo_for, embargo_in, embargo_notice
from app.domain.courses.rules.forms import LessonRulesForm, RulesForm
from app.domain.courses.rules.in_effect import rules_in_effect
from app.domain.courses.rules.release import class_has_key
from app.domain.courses.rules.status import item_status, why_key_is_held

bp = Blueprint("rules", __name__, url_prefix=f"{COURSE}/rules")
bp.add_app_template_global(embargo_for)
bp.add_app_template_global(embargo_in)
bp.add_app_template_global(embargo_notice)

PARTS = {"all": [*ItemGroup], "pauses": [ItemGroup.PAUSES], "exercises": [ItemGroup.CODE]}  # of a lesson


@bp.get("")
@allow(Access.STAFF)
def items() -> str:
    return render_template(
        "rules/items.html",
        outline=requested_outline(),
        rules_of=rules_in_effect,
        item_status=item_status,
        why_key_is_held=why_key_is_held,
    )


def _edit(form_class: type[RulesForm], items: list[Item], **context: Any) -> ResponseReturnValue:
    if is_saving():
        lock_items(*items)
    form = form_class(items)
    were_released = [item for item in items if class_has_key(item)]
    if not form.validate_on_submit():
        return form_page("rules/edit.html", form, key_is_out=bool(were_released), **context)
    changes = form.changes()
    practised = [item for item in items if rules_in_effect(item).self_study and item.rules.practice]
    changed = set_rules(member(), {item: form.changes_to(item) for item in form.items})
    if not all(map(class_has_key, were_released)) or not all(item.rules.practice for item in practised):
        flash(_("The key had been out, so students who answer from now on may have seen it."), "warning")
    changes_deadline = changes.keys() & {"closes_at", "late_days", "hold_key"}
    if changes_deadline and any(rules_in_effect(item).released_by_staff for item in form.items):
        flash(_("What was released stays closed, whatever its deadline. To reopen it, clear its release."), "warning")
    return commit_and_flash_outcome(changed, _("The rules are saved."), url_for(".items", lesson=items[0].lesson_id))


@bp.route("/items/<int:item_id>", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def edit_item(item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id)
    owner = item.parent or item
    if address := owner.type.settings_url(owner):
        return redirect(address, 303)
    return _edit(RulesForm, [item], title=item_name(item), item=item, rules=rules_in_effect(item))


def _lesson_items_or_404(lesson_id: str, part: str) -> list[Item]:
    items = course_items(course(), lesson_id)
    return [item for item in items if item.type.is_in_lesson and item.type.group in PARTS[part]] or abort(404)


@bp.route("/lessons/<lesson_id>/<any(all, pauses, exercises):part>", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def edit_lesson(lesson_id: str, part: str) -> ResponseReturnValue:
    chosen = _lesson_items_or_404(lesson_id, part)
    present = {item.type.group for item in _lesson_items_or_404(lesson_id, "all")}
    parts = [name for name, groups in PARTS.items() if present.intersection(groups)]
    title = plain(chosen[0].lesson_title)
    return _edit(LessonRulesForm, chosen, title=title, lesson_id=lesson_id, part=part, parts=parts)


@bp.post("/items/<int:item_id>/release")
@allow(Access.INSTRUCTOR)
def release(item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id)
    lock_items(item)
    if not rules_in_effect(item).released_by_staff:
        set_rules(member(), {item: {"released_at": utcnow()}})
    back = item.type.settings_url(item) or url_for(".items", lesson=item.lesson_id)
    return commit_and_redirect(_("Released. It takes no more answers."), back)


@bp.get("/lessons/<lesson_id>/wordings")
@allow(Access.STAFF)
def wordings(lesson_id: str) -> str:
    asked = [(item, question_of(item.snapshot_id)) for item in _lesson_items_or_404(lesson_id, "pauses")]
    return render_template("rules/wordings.html", asked=asked)
