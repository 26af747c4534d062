from collections.abc import Sequence
from typing import Any

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import _

from app.audit.log import record
from app.courses.items import add_lesson, by_lesson, course_items
from app.courses.models import Item, Kind
from app.courses.snapshots import block_of, question_of
from app.courses.terms import Terms
from app.database import utcnow
from app.installation import lessons
from app.rules.changing import key_is_out, set_rules
from app.rules.forms import LessonRulesForm, RulesForm
from app.web.access import COURSE, Access, allow, course, item_or_404, member
from app.web.fields import form_page
from app.web.responses import done
from app.web.templating import item_name, plain
from grading.blocks import Wording, every_wording

bp = Blueprint("rules", __name__, url_prefix=f"{COURSE}/rules")

KINDS = {"all": tuple(Kind), "pauses": (Kind.OPEN, Kind.BLOCK), "exercises": (Kind.CODE,)}


@bp.get("")
@allow(Access.STAFF)
def items() -> str:
    items_by_lesson = by_lesson(course_items(course()))
    return render_template(
        "rules/items.html",
        items_by_lesson=items_by_lesson,
        terms_of=lambda item: Terms(item, course().zone, utcnow()),
        other_lessons=[lesson for lesson in lessons().values() if lesson.id not in items_by_lesson],
    )


def _edit(form: RulesForm, chosen: Sequence[Item], **context: Any) -> ResponseReturnValue:
    if all(item.kind == Kind.CODE for item in chosen):
        del form.live
    if form.validate_on_submit():
        were_out = [item for item in chosen if key_is_out(item)]
        set_rules(member(), chosen, form.rules())
        if not all(map(key_is_out, were_out)):
            flash(_("The key had been out, so students who answer from now on may have seen it."), "warning")
        return done(_("The rules are saved."), url_for(".items"))
    return form_page("rules/edit.html", form, **context)


@bp.route("/items/<int:item_id>", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def edit_item(item_id: int) -> ResponseReturnValue:
    item = item_or_404(item_id)
    return _edit(RulesForm(data=RulesForm.showing(item)), [item], title=item_name(item))


def _lesson_items_or_404(lesson_id: str, kinds: Sequence[Kind]) -> list[Item]:
    return [item for item in course_items(course()) if item.lesson_id == lesson_id and item.kind in kinds] or abort(404)


@bp.route("/lessons/<lesson_id>/<any(all, pauses, exercises):part>", methods=["GET", "POST"])
@allow(Access.INSTRUCTOR)
def edit_lesson(lesson_id: str, part: str) -> ResponseReturnValue:
    chosen = _lesson_items_or_404(lesson_id, KINDS[part])
    shown = [RulesForm.showing(item) for item in chosen]
    shared = {name: value for name, value in shown[0].items() if all(other[name] == value for other in shown)}
    defaults = {"release": "automatic", "live": any(item.live for item in chosen)}
    differ = not shown[0].keys() - {"weight", "attempts", "live"} <= shared.keys()
    form = LessonRulesForm(data=defaults | shared)
    present = {item.kind for item in _lesson_items_or_404(lesson_id, KINDS["all"])}
    parts = [name for name, kinds in KINDS.items() if present.intersection(kinds)]
    title = plain(chosen[0].lesson_title)
    return _edit(form, chosen, title=title, lesson_id=lesson_id, part=part, parts=parts, differ=differ)


@bp.post("/items/<int:item_id>/release")
@allow(Access.INSTRUCTOR)
def release(item_id: int) -> ResponseReturnValue:
    set_rules(member(), [item_or_404(item_id)], {"released_at": utcnow()})
    return done(_("Released. It takes no more answers."), url_for(".items"))


@bp.post("/lessons")
@allow(Access.INSTRUCTOR)
def add() -> ResponseReturnValue:
    lesson = lessons().get(request.form.get("lesson", "")) or abort(404)
    add_lesson(course(), lesson, live="live" in request.form)
    record(member(), "lesson-added", {"lesson": (None, plain(lesson.title))})
    return done(_("The lesson has been added."), url_for(".items"))


@bp.get("/lessons/<lesson_id>/wordings")
@allow(Access.STAFF)
def wordings(lesson_id: str) -> str:
    def with_keys(item: Item) -> list[tuple[Wording, bool | None]]:
        return [(wording, wording.key(item.corrections)) for wording in every_wording(block_of(item.snapshot_id))]

    asked = [
        (item, with_keys(item) if item.kind == Kind.BLOCK else question_of(item.snapshot_id))
        for item in _lesson_items_or_404(lesson_id, KINDS["pauses"])
    ]
    return render_template("rules/wordings.html", asked=asked)
